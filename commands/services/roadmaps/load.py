"""Loading checkbox roadmaps within a unit of work. Any edits to their files are recorded first."""

from collections.abc import Iterable

from xledger.commands.adapters.caller import Caller
from xledger.commands.work.policy import roadmap_folder
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.checklists import feature_of
from xledger.ledger.roadmap.folders import is_roadmap
from xledger.ledger.roadmap.state import RoadmapFile, roadmap_file
from xledger.ledger.wording import first_few


def everything(work: UnitOfWork) -> list[RoadmapFile]:
    """Every Markdown file in the roadmaps' folder, and other tools' checklists, by path. Some may not be roadmaps."""
    work.text_files.notice_checklists()
    return sorted(_of_streams(work, work.text_files.record_all_edits("roadmap")), key=lambda file: file.path)


def named(work: UnitOfWork, reference: str) -> RoadmapFile:
    """Accepts a name or a path, even an old one. If files share the name, the path decides, or else being active."""
    path = work.checkout.inside(reference)
    work.text_files.notice_checklists()
    streams = work.text_files.streams_named(work.text_files.first_stream("roadmap", path or reference))
    found = _of_streams(work, streams) if path else []
    if not found:
        message = f"There is no roadmap {reference} in {roadmap_folder(work.project)}/."
        raise Refusal("roadmap-not-found", message, command("roadmap:progress", "--all"))
    at_the_path = [file for file in found if file.path == path]
    active = [file for file in found if file.stage == "active"]
    if not at_the_path and sum(bool(feature_of(each.path)) for each in active) > 1:
        message = f"{reference} could be {' or '.join(each.path for each in active)}."
        raise BadUsage("roadmap-ambiguous", message, "Give its path.")
    file = (at_the_path or active or found)[0]
    if not is_roadmap(file.path, file.roadmap):
        raise BadUsage("no-roadmap", f"{file.path} is no roadmap.", "Give it steps, such as `- [ ] One`.")
    return file


def warn_of_uncounted(caller: Caller, path: str, lines: list[int]) -> None:
    """`lines` look like boxes, but lie before every phase or cannot be read."""
    if lines:
        listed = ", ".join(first_few(lines, 10))
        caller.warn(f"{path}: not counted, since no phase has them or they are no `- [ ]`: line {listed}.")


def _of_streams(work: UnitOfWork, names: Iterable[str]) -> list[RoadmapFile]:
    """A stream whose file has been forgotten is left out."""
    return [
        roadmap_file(work.text_files.for_verbs(name), text_file, roadmap_folder(work.project))
        for name in names
        if (text_file := work.text_files.load(name))
    ]
