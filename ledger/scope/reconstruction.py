"""Working out what a git commit did to a scope, for history from before the ledger."""

from collections.abc import Sequence

from xledger.ledger.formats.paths import progress
from xledger.ledger.scope import events
from xledger.ledger.scope.events import is_inherited
from xledger.ledger.scope.file_state import Copy
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Heads, Payload
from xledger.ledger.store.stream import Stream


def step(stream: Stream[Scope], parents: Heads, copies: Sequence[Copy], at: str) -> Payload | None:
    """The event for a commit made at `at`, in which the scope has the files `copies`. None if there is no event.

    If there are several files, the one furthest along counts. Commits from after the scope's first recorded act are
    skipped, since the ledger has its own events from then on.
    """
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
