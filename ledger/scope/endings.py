"""The events that end a scope's work. A scope has landed once the delivery branch holds its ending."""

from collections.abc import Iterator

from xledger.ledger.formats.paths import ENDED, progress
from xledger.ledger.scope.events import Dropped, NameRetired, Parted, Renamed, Resolved, is_inherited
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event
from xledger.ledger.store.stream import Stream


def ends_work(stream: Stream[Scope], event: Event) -> bool:
    """Whether the event completed, failed, cancelled or removed the scope. An adopted ending does not count."""
    before, after = stream.at(event.parents), stream.at((event.id,))
    if after is None or is_inherited(event):
        return event.type in (Dropped.TYPE, NameRetired.TYPE)
    return progress(after.status) == ENDED and _outcome(before) != _outcome(after)


def moves(stream: Stream[Scope]) -> list[Event]:
    """The events that put the scope into a folder. One that only carries it over to a new name does not count."""
    changes = ((each, stream.at(each.parents), stream.at((each.id,))) for each in stream if each.type != Resolved.TYPE)
    return [each for each, before, after in changes if after and after.folder != (before and before.folder)]


def ending(stream: Stream[Scope]) -> Event | None:
    """The event that gave the scope its status, preferring one that passed a gate."""
    return next(_giving_status(stream), None)


def records(stream: Stream[Scope]) -> list[tuple[str | None, str]]:
    """What shows that the scope has ended: each event that did it, with the path that it gave the brief.

    The event is None for an ending from before the ledger. A scope that was renamed later has those of its old name.
    """
    if stream.state is None or progress(stream.state.status) != ENDED:
        return []
    found, superseded = list[tuple[str | None, str]](), set[str]()
    for event in _giving_status(stream):
        after = stream.at((event.id,))
        if after and event.id not in superseded:
            superseded |= stream.ancestry(event.parents)
            found += _carried_over(stream, event) or [(None if is_inherited(event) else event.id, after.place.path)]
    return found


def _carried_over(stream: Stream[Scope], event: Event) -> list[tuple[str | None, str]]:
    types = Renamed.TYPE, Parted.TYPE
    renames = [each for each in stream.events.values() if each.type in types and each.parents == (event.id,)]
    payloads = map(stream.subject.payload, renames)
    return [(event_id, path) for each in payloads if isinstance(each, Renamed) for event_id, path in each.endings]


def _giving_status(stream: Stream[Scope]) -> Iterator[Event]:
    """The events that changed the status to what it is now, the latest first."""
    if now := stream.state:
        final = _outcome(now)
        for event in sorted(stream.events.values(), reverse=True):
            then = stream.at((event.id,))
            if then and _outcome(then) == final != _outcome(stream.at(event.parents)) and not then.is_other_than(now):
                yield event


def _outcome(scope: Scope | None) -> tuple[str, bool] | None:
    return scope and (scope.status, scope.gated)
