"""What a roadmap's path says about it: its name, and its stage in the lifecycle."""

from xledger.ledger.formats.checklists import feature_of
from xledger.ledger.formats.roadmap import Roadmap

ARCHIVED_STAGES = ("archive", "skipped")

_STAGE_FOLDERS = (*ARCHIVED_STAGES, "later", "stubs")
_STAGE_STATUSES = ("draft", "later")
_NOT_ROADMAPS = ("readme", "template", "progress", "roadmaps-progress")


def name_of(path: str) -> str:
    return feature_of(path) or path.rpartition("/")[2].removesuffix(".md")


def is_roadmap(path: str, roadmap: Roadmap) -> bool:
    """The roadmaps' folder also holds other Markdown files, such as a README and templates."""
    name = name_of(path).lower()
    return bool(roadmap.phases) and name not in _NOT_ROADMAPS and not name.startswith("open-questions")


def stage_of(folder: str, path: str, status: str = "") -> str:
    """`active`, `draft`, `later`, `stubs`, `archive` or `skipped`.

    A subfolder of `folder`, the roadmaps' own, decides. Failing that, the `status` in the front matter does.
    """
    for subfolder in path.removeprefix(f"{folder}/").split("/")[:-1]:
        if subfolder in _STAGE_FOLDERS:
            return subfolder
    return status.lower() if status.lower() in _STAGE_STATUSES else "active"


def is_in_archive(path: str) -> bool:
    """Whether the file lies directly in an `archive/` or `skipped/` folder."""
    return path.rpartition("/")[0].endswith(("/archive", "/skipped"))
