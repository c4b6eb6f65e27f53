"""Which events a verb may bring along: this team's own work, but no unlanded ending of another branch."""

from collections.abc import Collection
from typing import Any

from xledger.commands.adapters import git_delivery
from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.standing.delivery import landed_files
from xledger.commands.work.standing.places import Places, Whereabouts
from xledger.ledger.errors import Refusal, command
from xledger.ledger.scope import events
from xledger.ledger.scope.endings import ends_work
from xledger.ledger.store import event_files, origins
from xledger.ledger.store.stream import Stream

_TAKING = (events.Activated.TYPE, events.Claimed.TYPE, events.Reopened.TYPE)
_RENAMING = (events.NameRetired.TYPE, events.Resolved.TYPE)


def require_from_team(project: Project, name: str, ids: Collection[str]) -> None:
    """Refuse events that were only read from a file and have not landed. Anyone can put those in a pull request."""
    found = origins.of_events(project.db, ids)
    if strangers := _unlanded(project, name, [id for id, noted in found.items() if origins.is_only_read(noted)]):
        place = Places(project).of_event(strangers[0])
        message = f"The latest work on {name} builds on events from {place}, which has not landed."
        raise _refusal(message, name, place)


def require_no_ending(project: Project, stream: Stream[Any], ids: Collection[str]) -> None:
    """Refuse another branch's ending until it has landed. It would reach the delivery branch without its code."""
    endings = [each for each in ids if ends_work(stream, stream.events[each])]
    for ending in _unlanded(project, stream.name, endings):
        place: Whereabouts | None = Places(project).of_event(ending)
        if checkout_events.own(project, [ending]):
            # It comes back after a reset, unless another branch has it, as after `git branch NEW` and a reset.
            paths = [event_files.path_of(file) for file in _files(project, stream.name, [ending])]
            holders = git_delivery.branches_holding(project.checkout, paths)
            here = place and place.branch
            place = next((Whereabouts(each) for each in holders if here not in (each, each.partition("/")[2])), None)
        if place:
            state = stream.at((ending,))
            is_removal = stream.events[ending].type == events.Dropped.TYPE
            what = f"is {state.status}" if state else "was removed" if is_removal else "was renamed"
            raise _refusal(f"{stream.name} {what} on {place}, which has not landed.", stream.name, place)


def require_no_rival(project: Project, name: str, stream: Stream[Any], ids: Collection[str]) -> None:
    """Refuse if these events, which a rename keeps apart from the scope `name`, have taken or ended its work."""
    for event in map(stream.events.__getitem__, sorted(set(ids) - checkout_events.own(project, ids))):
        if event.type in _TAKING or (event.type not in _RENAMING and ends_work(stream, event)):
            place, known_as = Places(project).of_event(event.id), stream.name
            message = f"{name} has been taken or ended as {known_as} on {place}, which this checkout has not merged."
            raise _refusal(message, known_as, place)


def lacks_unlanded(project: Project, name: str) -> bool:
    """Whether catching up with the stream would copy events that the delivery branch does not hold."""
    lacking = checkout_events.lacking(project, name).keys() - project.shelved.get(name, ())
    return bool(_unlanded(project, name, lacking))


def _unlanded(project: Project, name: str, ids: Collection[str]) -> list[str]:
    if not ids:
        return []
    files = _files(project, name, ids)
    return sorted(set(ids).difference(*(files[file] for file in landed_files(project, files))))


def _files(project: Project, name: str, ids: Collection[str]) -> dict[str, list[str]]:
    """The files that can hold these events, each with those that it holds."""
    found: dict[str, list[str]] = {}
    for event_id, file in event_files.of_stream(project.db, name):
        if event_id in ids:
            found.setdefault(file, []).append(event_id)
    return found


def _refusal(message: str, name: str, place: Whereabouts) -> Refusal:
    shelve = command("ledger:shelve", name.removeprefix("review/"))
    fix = f"Work on it there, or merge {place.branch or 'that work'} first. If it is abandoned: {shelve}"
    return Refusal("work-elsewhere", message, fix, place=place._asdict())
