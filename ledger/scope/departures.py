"""A scope that has been removed or renamed, and what becomes of work on it that did not know of that."""

from collections.abc import Iterator, Sequence

from xledger.ledger.errors import Refusal, command
from xledger.ledger.scope.events import JOINED, Dropped, NameRetired, Removed, Renamed, Resolved, Undone, is_link_update
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event, parsed
from xledger.ledger.store.stream import Stream

_DEPARTURES = (Dropped.TYPE, NameRetired.TYPE)
_REPEATABLE = (Undone.TYPE, Resolved.TYPE, Renamed.TYPE)


def removal(stream: Stream[Scope]) -> Event | None:
    """The event that removed the scope, unless it has come back since."""
    heads = (stream.events[head] for head in stream.heads)
    return None if stream.state else next((event for event in heads if event.type == Dropped.TYPE), None)


def of_scope(stream: Stream[Scope], scope: Scope) -> list[Event]:
    """The heads by which this scope, of several that have the stream's name, was removed or renamed."""
    departed = (stream.events[head] for head in stream.heads if stream.events[head].type in _DEPARTURES)
    return [each for each in departed if (last := stream.last_state((each.id,))) and not last.is_other_than(scope)]


def not_found(stream: Stream[Scope]) -> Refusal:
    if not removal(stream):
        return Refusal("scope-not-found", f"There is no scope {stream.name}.", command("scope:list"))
    fix = f"See why: {command('scope:history', stream.name)}\nBring it back: {command('scope:undo', stream.name)}"
    return Refusal("scope-not-found", f"{stream.name} was removed.", fix)


def surviving(stream: Stream[Scope], heads: Sequence[str]) -> Sequence[str]:
    """Work outlasts a removal that did not know of it, and is merged with the scope as it was when it left.

    An updated link is no such work, so it does not bring a removed scope back.
    """
    departed = [head for head in heads if stream.events[head].type in _DEPARTURES]
    if not departed:
        return heads
    if not any(stream.at((head,)) for head in heads):
        return before_departures(stream, heads) if _were_renamed_in_dispute(stream, heads) else heads
    is_removed = all(stream.events[head].type == Dropped.TYPE for head in departed)
    if is_removed and not _has_other_work(stream, departed, heads):
        return departed
    return before_departures(stream, heads)


def _has_other_work(stream: Stream[Scope], departed: Sequence[str], heads: Sequence[str]) -> bool:
    """An undo or a restatement that both sides made, to the same effect, does not count."""
    known = stream.ancestry(departed)
    others = stream.ancestry(head for head in heads if head not in departed)
    alike = {_effect(stream.events[each]) for each in known - others if stream.events[each].type in _REPEATABLE}
    return any(_effect(stream.events[each]) not in alike for each in _without_links(stream, others - known))


def _effect(event: Event) -> object:
    """The payload's hash stands for it, since that outlasts a redaction."""
    return event.type, parsed(event.envelope)["payload"]


def latest_join(stream: Stream[Scope], head: str) -> int:
    """The version at which this side last joined what several branches had brought from a former name, or 0."""
    renames = (event for each in stream.ancestry([head]) if (event := stream.events[each]).type == Renamed.TYPE)
    return max((e.version for e in renames if getattr(stream.as_folded(e), "reason", None) == JOINED), default=0)


def has_only_late_links(stream: Stream[Scope]) -> bool:
    """Whether nothing but updated links keeps the scope under a name that it has left."""
    moved = stream.ancestry(event.id for event in stream if event.type == NameRetired.TYPE)
    return not _without_links(stream, stream.events.keys() - moved)


def _without_links(stream: Stream[Scope], ids: set[str]) -> set[str]:
    """This also leaves out a restatement that brings no work, which is a `Renamed` and the event before that."""
    payloads = {each: stream.as_folded(stream.events[each]) for each in ids}
    restated = [id for id, each in payloads.items() if isinstance(each, Renamed) and not each.brings_work]
    others = ids.difference(restated, *(stream.events[each].parents for each in restated))
    return {each for each in others if not is_link_update(payloads[each])}


def before_departures(stream: Stream[Scope], heads: Sequence[str]) -> list[str]:
    """The heads, in their order, each taken back to where the scope was still there."""
    found = list(dict.fromkeys(each for head in heads for each in _last_alive(stream, head)))
    latest = stream.heads_of(found)
    return [head for head in found if head in latest]


def _were_renamed_in_dispute(stream: Stream[Scope], heads: Sequence[str]) -> bool:
    """Whether each side renamed the scope by itself, after changes that conflict. Only this stream can show that."""
    if len(heads) < 2 or any(stream.events[head].type != NameRetired.TYPE for head in heads):
        return False
    if any(stream.events[each].type == NameRetired.TYPE for each in stream.shared_by(heads)):
        return False
    merged = stream.merged(before_departures(stream, heads))
    return bool(merged and merged.conflicts)


def _last_alive(stream: Stream[Scope], head: str) -> Iterator[str]:
    event = stream.events[head]
    if event.type in (*_DEPARTURES, Removed.TYPE) and event.parents:
        for parent in event.parents:
            yield from _last_alive(stream, parent)
    else:
        yield head
