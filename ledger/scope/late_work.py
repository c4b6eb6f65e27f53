"""Finding what a merge has brought under a name that the scope no longer has, or under a second new name.

Streams fold apart, so such work has to be restated in the stream of the present name.
"""

from collections.abc import Callable
from itertools import combinations

from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import events
from xledger.ledger.scope.departures import before_departures, has_only_late_links
from xledger.ledger.scope.same_name import of_keeper
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Heads
from xledger.ledger.store.stream import Stream

Streams = Callable[[str], Stream[Scope]]

_RETURNS = (events.Renamed.TYPE, events.Found.TYPE, events.Created.TYPE)


class Move(NamedTuple):
    """The state of `source` is to go into the stream `new`, on top of `parents`."""

    source: Stream[Scope]
    new: str
    parents: Heads
    is_repeat: bool = False
    reason: str | None = None


def has_other_names(stream: Stream[Scope]) -> bool:
    return any(event.type in (events.Renamed.TYPE, events.NameRetired.TYPE) for event in stream.events.values())


def all_names(name: str, streams: Streams) -> list[str]:
    """Every name that the scope has had, on any side of any merge."""
    found, waiting = set[str](), [name]
    while waiting:
        if (each := waiting.pop()) not in found:
            found.add(each)
            waiting += _named_in(streams(each))
    return sorted(found)


def next_move(name: str, streams: Streams) -> Move | None:
    """The next step towards the scope having all its work under one name. A conflict has to be resolved first."""
    moves = (_move_from(streams(each), streams) for each in all_names(name, streams))
    return next(filter(None, moves), None)


def _move_from(old: Stream[Scope], streams: Streams) -> Move | None:
    if not (renames := _standing_renames(old)):
        return None
    new = renames[-1][1]
    if (present := present_name(new, streams)) == old.name:
        return None
    # Of two new names the last in the stream's order is kept. The other goes back, and so is late work like any other.
    for event_id, other in renames[:-1]:
        rival = streams(present_name(other, streams))
        if rival.name not in (present, old.name) and rival.state and not rival.state.conflicts:
            return Move(rival, old.name, (event_id,))
    arrivals = _arrivals(streams(new), old.name)
    if old.state and arrivals and not old.state.conflicts:
        reason = events.LINK_UPDATE if has_only_late_links(old) else None
        return Move(old, new, arrivals, is_repeat=True, reason=reason)
    if old.state is None and len(old.heads) > 1 and len(arrivals) > 1:
        merged = old.up_to(before_departures(old, old.heads))
        is_named_twice = not streams(new).shared_by(arrivals)
        if is_named_twice or (_restate_the_same_work(old) and _merges_wrongly(streams(new), arrivals, merged.state)):
            return Move(merged, new, arrivals, is_repeat=True, reason=events.JOINED)
    return None


def _restate_the_same_work(old: Stream[Scope]) -> bool:
    """Whether two sides had the same late work, and each restated it without knowing that the other did."""
    return any(old.at(old.heads_of(old.shared_by(pair))) for pair in combinations(old.heads, 2))


def _merges_wrongly(new: Stream[Scope], arrivals: Heads, right: Scope | None) -> bool:
    """The new stream takes work that two sides restated for two edits, so one of them can undo a later change to it.

    Only the old stream knows that it was one edit. `right` is what its sides merge to.
    """
    if right is None or right.conflicts or new.state is None:
        return False
    arrivals_first = new.merged([*arrivals, *(head for head in new.heads if head not in arrivals)])
    return _content(new.at(arrivals)) != _content(right) or _content(new.state) != _content(arrivals_first)


def _content(scope: Scope | None) -> object:
    return scope and (scope.brief.data, {conflict.field for conflict in scope.conflicts})


def _standing_renames(stream: Stream[Scope]) -> list[tuple[str, str]]:
    """Each event by which someone gave the scope another name, with that name, unless the scope has come back since."""
    stream = of_keeper(stream)
    taken_back = stream.ancestry(event.id for event in stream if event.type in _RETURNS)
    found = (event for event in stream if event.type == events.NameRetired.TYPE and event.id not in taken_back)
    payloads = ((event.id, stream.subject.payload(event)) for event in found)
    return [(id, each.name) for id, each in payloads if isinstance(each, events.NameRetired) and not each.is_repeat]


def present_name(name: str, streams: Streams) -> str:
    """The name that the scope has now. Renames on several branches can form a circle, whose first name is then kept."""
    passed: list[str] = []
    while name not in passed and (renames := _standing_renames(streams(name))):
        passed.append(name)
        name = renames[-1][1]
    return min(passed[passed.index(name) :]) if name in passed else name


def _arrivals(stream: Stream[Scope], former_name: str) -> Heads:
    """The point at which the stream has all that it has taken from the former name, and nothing later."""
    payloads = ((event.id, stream.subject.payload(event)) for event in stream if event.type == events.Renamed.TYPE)
    return stream.heads_of(id for id, each in payloads if getattr(each, "former_name", None) == former_name)


def _named_in(stream: Stream[Scope]) -> list[str]:
    stream, scope = of_keeper(stream), stream.last_state(stream.heads)
    renames = (e for e in stream.events.values() if e.type in (events.Renamed.TYPE, events.NameRetired.TYPE))
    payloads = list(map(stream.subject.payload, renames))
    earlier = [each.former_name for each in payloads if isinstance(each, events.Renamed)]
    later = [each.name for each in payloads if isinstance(each, events.NameRetired)]
    return [each for each in earlier + later if not (scope and each == scope.lost_name)]
