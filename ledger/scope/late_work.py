"""Finding what a merge has brought under a name that the scope no longer has, or under a second new name.

Streams fold apart, so such work has to be restated in the stream of the present name.
"""

from collections.abc import Callable

from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import events
from xledger.ledger.scope.departures import before_departures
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
        return Move(old, new, arrivals, is_repeat=True)
    if old.state is None and len(old.heads) > 1 and _are_unrelated(streams(new), arrivals):  # one new name, given twice
        return Move(old.up_to(before_departures(old, old.heads)), new, arrivals, is_repeat=True)
    return None


def _standing_renames(stream: Stream[Scope]) -> list[tuple[str, str]]:
    """Each event by which someone gave the scope another name, with that name, unless the scope has come back since."""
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


def _are_unrelated(stream: Stream[Scope], heads: Heads) -> bool:
    return len(heads) > 1 and not set.intersection(*(stream.ancestry([head]) for head in heads))


def _named_in(stream: Stream[Scope]) -> list[str]:
    renames = (e for e in stream.events.values() if e.type in (events.Renamed.TYPE, events.NameRetired.TYPE))
    payloads = list(map(stream.subject.payload, renames))
    earlier = [each.former_name for each in payloads if isinstance(each, events.Renamed)]
    return earlier + [each.name for each in payloads if isinstance(each, events.NameRetired)]
