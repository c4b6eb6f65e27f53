"""Where a roadmap lies, which is its place in the lifecycle."""

from xledger.ledger.formats.roadmap import Roadmap

_SHELVES = ("archive", "skipped", "later", "stubs")
_NOT_ROADMAPS = ("readme", "template", "progress", "roadmaps-progress")


def name_of(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".md")


def is_roadmap(path: str, roadmap: Roadmap) -> bool:
    slug = name_of(path).lower()
    return bool(roadmap.phases) and slug not in _NOT_ROADMAPS and not slug.startswith("open-questions")


def shelf_of(folder: str, path: str, status: str = "") -> str:
    """`active`, `draft` or one of the shelves. Only folders below the roadmaps' own count."""
    shelf = next((part for part in path.removeprefix(f"{folder}/").split("/")[:-1] if part in _SHELVES), None)
    return shelf or (status.lower() if status.lower() in ("draft", "later") else "active")


def is_put_away(path: str) -> bool:
    return path.rpartition("/")[0].endswith(("/archive", "/skipped"))
