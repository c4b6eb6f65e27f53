"""Replaying the gate over what a scope's history says was done."""

from xledger.ledger.scope import events
from xledger.ledger.scope.evidence_gate import judgements
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event
from xledger.ledger.store.stream import Stream


def is_inherited(event: Event) -> bool:
    """Whether it tells of what was done before there was a ledger, and so a gate."""
    return event.type == events.Adopted.TYPE or event.type.startswith("history.")


def bypassed_gate(stream: Stream[Scope], event: Event) -> bool:
    """Whether the event completed the scope by hand, or claims a completion that the gate would have refused."""
    before, after = stream.at(event.parents), stream.at((event.id,))
    if after is None or after.status != "completed":
        return False
    if event.type == events.Completed.TYPE:
        return before is not None and not all(finding.met for finding in judgements(before))
    return not after.gated and (before is None or before.status != "completed")


def ending(stream: Stream[Scope]) -> Event | None:
    """The event that gave the scope its status, preferring one that passed a gate."""
    status = stream.state and stream.state.status
    for event in reversed(list(stream)):
        before, after = stream.at(event.parents), stream.at((event.id,))
        changed = after and (before is None or (before.status, before.gated) != (after.status, after.gated))
        if changed and after and stream.state and (after.status, after.gated) == (status, stream.state.gated):
            return event
    return None
