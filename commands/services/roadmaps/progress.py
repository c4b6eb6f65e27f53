"""How far the checkbox roadmaps have got, as a list and as the dashboard."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services import render
from xledger.commands.services.roadmaps.load import warn_of_uncounted
from xledger.commands.services.service import service
from xledger.commands.work.policy import roadmap_folder
from xledger.commands.work.report import report
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.projections.pages import dashboard
from xledger.projections.pages.catalog import dashboard_of
from xledger.projections.read import roadmaps


class Progress(NamedTuple):
    counts: dict[str, dict[str, int]]
    """By a roadmap's path, how many of its steps are in each state."""
    outside_phases: dict[str, list[int]]
    """By a file's path, the lines of its boxes that are not counted because no phase has them."""
    dashboard: render.Rendered | None = None

    def as_json(self) -> Object:
        listed = [{"path": path, **counts} for path, counts in self.counts.items()]
        written = self.dashboard._asdict() if self.dashboard else {}
        return {"roadmaps": listed, "outside_phases": self.outside_phases, **written}


@service
def list_progress(caller: Caller, *, everything: bool = False, as_of: str | None = None) -> Progress:
    """The progress of the active roadmaps, or of `everything`. Nothing is written."""
    with report(caller, as_of, or_blank=True) as project:
        found = roadmaps.listed(project.db, roadmap_folder(project)) if as_of else _in_checkout(UnitOfWork(project))
    return _progress(caller, found if everything else _active(found))


@service
def write_dashboard(caller: Caller, *, check: bool = False) -> Progress:
    """With `check` nothing is written. A stale dashboard is refused, and so is a finished roadmap left unarchived."""
    with write(caller, "roadmap:progress", dry_run=check) as work:
        found, path = _in_checkout(work), dashboard_of(roadmap_folder(work.project))
        is_wanted = bool(found or work.checkout.stat(path))  # a project with no roadmaps is not given a dashboard
        changed = is_wanted and render.generate(work, path, check=check)
    if check and (finished := [each["path"] for each in dashboard.finished(found)]):
        message = f"No step is open in {', '.join(finished)}."
        raise Refusal("not-archived", message, command("roadmap:archive", "--all"), roadmaps=finished)
    return _progress(caller, _active(found))._replace(dashboard=render.Rendered(path, changed))


def _in_checkout(work: UnitOfWork) -> list[Object]:
    """The summary of each roadmap, as its file has it now."""
    work.text_files.notice_checklists()
    work.text_files.record_all_edits("roadmap")
    with render.checkout_tables(work) as db:
        return roadmaps.listed(db, roadmap_folder(work.project))


def _active(summaries: list[Object]) -> list[Object]:
    return [each for each in summaries if each["stage"] == "active"]


def _progress(caller: Caller, summaries: list[Object]) -> Progress:
    progress = Progress({}, {})
    for each in summaries:
        if each["counted"]:
            progress.counts[each["path"]] = {state: each[state] for state in dashboard.STATES}
        if lines := each["outside_phases"]:
            progress.outside_phases[each["path"]] = lines
            warn_of_uncounted(caller, each["path"], lines)
    return progress
