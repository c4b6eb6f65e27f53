"""What one commit did to one scope."""

from collections.abc import Sequence

from ledger.formats.places import progress
from ledger.scope import events
from ledger.scope.conduct import is_inherited
from ledger.scope.copies import Copy
from ledger.scope.state import Scope
from ledger.store.event import Heads, Payload
from ledger.store.stream import Stream


def step(stream: Stream[Scope], parents: Heads, copies: Sequence[Copy], at: str) -> Payload | None:
    """Of twins, the one furthest along counts. After its first recorded act, a scope's commits are passed over."""
    if any(event.at[:19] <= at[:19] for event in stream.events.values() if not is_inherited(event)):
        return None
    before = stream.at(parents)
    if not copies:
        return events.Removed() if before else None
    copy = max(copies, key=lambda each: (progress(each.status), each.place.path))
    if before is None:
        return copy.authored(events.Arrived)
    if (before.place, before.brief.text) == (copy.place, copy.brief.text):
        return None
    return copy.authored(events.Revised if copy.status == before.status else events.Shifted)
