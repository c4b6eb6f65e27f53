"""Which of a scope's events have been undone."""

from xledger.ledger.scope.events import Undone
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.stream import Stream


def undone(stream: Stream[Scope]) -> set[str]:
    """The events that no longer stand. Undoing an undo brings its event back."""
    fallen = set[str]()
    for event in sorted((each for each in stream.events.values() if each.type == Undone.TYPE), reverse=True):
        if event.id not in fallen:
            payload = stream.subject.payload(event)
            fallen.update([payload.event] if isinstance(payload, Undone) else [])
    return fallen
