"""Finding the files that differ from the ledger. A full scan reads them all, and a quick scan goes by their times."""

import time
from collections.abc import Collection, Iterable

from xledger.commands.adapters.checkout import KEEPS_CHANGE_TIMES, changed_at
from xledger.commands.work.file_state import REFUSED_FIX, FileState
from xledger.commands.work.policy import is_definition_recorded
from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.tracked.compare import all_places, differing, places_in
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.paths import FOLDERS, LAYOUTS, PROJECT_DEFINITION, SPECIFICATION, is_safe
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import event_files
from xledger.ledger.store.kinds import is_brief
from xledger.ledger.store.stream import Stream
from xledger.ledger.wording import counted, first_few
from xledger.projections.read import scopes

_CLOCK_SLACK_NS = 2_000_000_000
_SHOWN = 10


def full_scan(work: UnitOfWork) -> list[str]:
    """Every stream whose briefs or event files differ from the ledger's latest, or that may have late work."""
    project = work.project
    found = differing(project.checkout, all_places(project.checkout), scopes.recorded_files(project.db))
    return with_those_unsettled(work, found)


def with_those_unsettled(work: UnitOfWork, found: Iterable[str]) -> list[str]:
    """These streams, and those whose briefs may differ from their events although no brief has changed."""
    project = work.project
    return sorted({*found, *scopes.renamed(project.db), *work.lagging(), *filter(is_brief, project.waiting)})


def of_text_files(work: UnitOfWork) -> list[FileState]:
    return [state for name in work.text_files.names() for state in work.text_files.states(name)]


def of_event_files(project: Project, among: Collection[str] | None = None) -> list[FileState]:
    """The event files that were left out, and those that have been altered, among these names or all."""
    causes = {path: cause for path, cause in project.refused.items() if path not in project.waiting.values()}
    causes |= {
        path: "it differs from the events that it is named for" for path, _ in checkout_events.altered(project, among)
    }
    return [FileState(path, "", "refused", cause) for path, cause in causes.items()]


def of_gaps(work: UnitOfWork) -> list[FileState]:
    """The event files that are absent although others here build on them. A fresh clone would refuse those others.

    A scope's own are left to the comparison of its brief.
    """
    found = {}
    for name in work.lagging(lambda name: not is_brief(name)):
        stream, lacking = work.stream(name), checkout_events.lacking(work.project, name)
        for event_id in sorted(lacking.keys() & stream.ancestry(stream.events.keys() - lacking.keys())):
            path = event_files.path_of(lacking[event_id])
            found[path] = FileState(path, name, "waiting", f"it is missing, and later events of {name} build on it")
    return list(found.values())


def require_whole_history(project: Project, among: Collection[str] | None = None) -> None:
    """Refuse if any event file was left out or altered: a check would then pass without seeing all of history."""
    causes = {state.path: state.detail for state in of_event_files(project, among)} | project.refused
    if causes:
        lines = [f"{path}: {cause}" for path, cause in causes.items()]
        message = "\n  ".join([f"{counted(len(causes), 'event file')} cannot be trusted:", *lines[:_SHOWN]])
        raise Refusal("event-file-refused", message, REFUSED_FIX, files=causes)


def conflicted(work: UnitOfWork, as_of: str | None = None) -> list[Stream[Scope]]:
    """The streams whose conflicts would stop a verb in this checkout."""
    names = sorted({*scopes.conflicted(work.db), *work.lagging()})
    streams = (work.briefs.for_resolving(name) for name in names)
    return [stream for stream in (each.as_of(as_of) for each in streams) if stream.state and stream.state.conflicts]


def disturbed(project: Project, folders: Iterable[str] = FOLDERS) -> list[str]:
    """The folders whose mtimes say that someone else has added, removed or replaced a file."""
    return [each for each in folders if not all(project.is_undisturbed(f"{top}/{each}") for top in LAYOUTS)]


def recently_changed(project: Project, folders: Iterable[str]) -> list[str]:
    """As `full_scan`, but only in these folders, and reading only the files changed since the last check."""
    checkout, found = project.checkout, []
    for folder in folders:
        checked = project.cache.get(f"checked:{folder}") or 0
        inside = [f"{top}/{folder}" for top in LAYOUTS]
        if checked and not (disturbed(project, [folder]) or any(checkout.has_changes(e, checked) for e in inside)):
            continue
        recorded = scopes.recorded_files(project.db, folder)
        recent = []
        for place in (place for top in LAYOUTS for place in places_in(checkout, top, folder)):
            path = place.path
            if path in recorded and (stat := checkout.stat(path)) and changed_at(stat) < checked:
                del recorded[path]
            else:
                recent.append(place)
        found += differing(checkout, recent, recorded)
    return sorted(set(found))


def by_change_times(work: UnitOfWork) -> list[str]:
    """As `full_scan`, but it reads only the briefs whose times have changed, where no program can set those back."""
    if not KEEPS_CHANGE_TIMES:
        return full_scan(work)
    project, since = work.project, started()
    documents = [] if is_definition_recorded(project) else [PROJECT_DEFINITION]
    found = with_those_unsettled(work, [*recently_changed(project, FOLDERS), *documents, SPECIFICATION])
    mark_checked(project, FOLDERS, since, states(work, found))
    return found


def states(work: UnitOfWork, names: Iterable[str]) -> list[FileState]:
    return [state for name in names for state in work.briefs.comparison(name).states()]


def started() -> int:
    """The moment to pass to `mark_checked`, taken before the files are read."""
    return time.time_ns() - _CLOCK_SLACK_NS


def mark_checked(project: Project, folders: Iterable[str], since: int, left: Iterable[FileState]) -> None:
    """Note that these folders hold nothing unrecorded, but for the files that are `left`."""
    unsettled = {state.path.split("/")[1] for state in left if state.state != "behind" and "/" in state.path}
    for folder in folders:
        project.cache.set(f"checked:{folder}", None if folder in unsettled else since)
        for top in LAYOUTS:
            if folder in unsettled:
                project.cache.set(f"mtime:{top}/{folder}", None)
            else:
                project.mark_undisturbed(f"{top}/{folder}")


def quick_scan(work: UnitOfWork, folders: Iterable[str] = FOLDERS) -> list[FileState]:
    """The unrecorded, missing and unreadable files, looking only in the folders whose mtimes have changed."""
    project = work.project
    if not disturbed(project, folders):
        return []
    with project.steady():
        since, folders = started(), disturbed(project, folders)
        found = [state for state in states(work, recently_changed(project, folders)) if state.state != "behind"]
        mark_checked(project, folders, since, found)
    return found


def unrecorded_folders(project: Project, folders: Iterable[str] = FOLDERS) -> dict[str, str]:
    """For each scope with an unrecorded change, the folder that it would be in once that is recorded."""
    work = UnitOfWork(project)
    found = {state.name: state.path.split("/")[1] for state in quick_scan(work, folders) if state.state != "missing"}
    streams = {name: work.briefs.record_edits(name).stream for name in found if is_safe(name)}
    return {name: stream.state.folder if stream.state else found[name] for name, stream in streams.items()}


def unrecorded_scopes(work: UnitOfWork) -> list[str]:
    """The scopes that were added, moved or replaced by hand. A command looks once, however often it asks."""
    if work.unrecorded_scopes is None:
        work.unrecorded_scopes = list(unrecorded_folders(work.project))
    return work.unrecorded_scopes


def warn(project: Project) -> None:
    warn_of(project, quick_scan(UnitOfWork(project)))


def warn_of(project: Project, found: list[FileState]) -> None:
    if found:
        project.warn(f"The files differ from the ledger: {', '.join(first_few(found, 1))}. See: xledger status")
