"""Reversing one event by a new one, as `git revert` does."""

from xledger.ledger.errors import Refusal, command
from xledger.ledger.scope import events
from xledger.ledger.scope.evidence_gate import require_evidence
from xledger.ledger.scope.merge import merge_briefs
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event, Payload
from xledger.ledger.store.stream import Stream
from xledger.ledger.times import timestamp

_ACTS = (events.Edited, events.Moved, events.Undone, events.EvidenceRecorded, events.EvidenceWaived)
UNDOABLE = tuple(cls.TYPE for cls in (*events.TRANSITIONS, *_ACTS, events.DocumentEdited))


def undone(stream: Stream[Scope]) -> set[str]:
    """The events that no longer stand. Undoing an undo brings its event back."""
    fallen = set[str]()
    for event in reversed(list(stream)):
        if event.type == events.Undone.TYPE and event.id not in fallen:
            payload = stream.subject.payload(event)
            fallen.update([payload.event] if isinstance(payload, events.Undone) else [])
    return fallen


def undo(stream: Stream[Scope], event: Event, at: str, reason: str | None = None) -> list[Payload]:
    if event.id in undone(stream):
        return []
    before, after, now = stream.at(event.parents), stream.at((event.id,)), stream.state
    if event.type not in UNDOABLE or before is None or after is None or now is None:
        message = f"{event.type} cannot be undone: only transitions, edits and evidence can."
        raise Refusal("not-undoable", message, command("scope:cancel", stream.name))
    moves = before.status != after.status or before.gated != after.gated
    brief, conflicts = merge_briefs(after.brief, now.brief, before.brief)
    if moves and now.status != after.status:
        conflicts = ["its status"]
    if conflicts:
        message = f"Cannot undo {event.type} {event.id[:12]}: {', '.join(conflicts)} changed again since."
        raise Refusal("undo-overtaken", message, f"Undo the later event first: {command('scope:show', stream.name)}")
    target = before if moves else now
    if moves and target.status == "completed" and target.gated and brief.data != before.brief.data:
        _require_evidence_for_changes(now, after)
    if moves:
        brief = brief.draft()
        brief.plan.update(status=target.status, updated=timestamp(at))
    place = now.place
    return [events.Undone(brief.text, place.directory, place.suffix, target.status, reason, event.id, target.gated)]


def _require_evidence_for_changes(now: Scope, after: Scope) -> None:
    """An undo may return a scope to `completed/` only with the criteria that it had there, or met ones."""
    if now.brief.plan.get("items") != after.brief.plan.get("items"):
        require_evidence(now)
