"""Reversing one event by a new one, as `git revert` does."""

from xledger.ledger.errors import GateRefusal, Refusal, command
from xledger.ledger.formats.paths import FOLDER_OF, IN_PROGRESS
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.scope import events
from xledger.ledger.scope.criteria import DISPOSITION, criteria
from xledger.ledger.scope.evidence_gate import judge, judgements
from xledger.ledger.scope.merge import merge_briefs
from xledger.ledger.scope.state import Scope
from xledger.ledger.scope.undone import undone
from xledger.ledger.store.event import Event, Payload
from xledger.ledger.store.stream import Stream
from xledger.ledger.times import timestamp

_ACTS = (events.Edited, events.Moved, events.Undone, events.EvidenceRecorded, events.EvidenceWaived)
UNDOABLE = tuple(cls.TYPE for cls in (*events.TRANSITIONS, *_ACTS, events.DocumentEdited))

GATED, OVER_THE_CAP = "gates", "wip_cap_override"
"""Keys in an undo's `authority`: the actions whose gates it passed, and the count and cap that `--force` overrode.

They are in the envelope because release 0.1.0 accepts new keys there, and not in a payload. Its own undos have none.
"""


def over_the_cap(override: dict[str, int]) -> dict[str, str]:
    """What an event's `authority` says of the WIP cap that it overrode."""
    return {OVER_THE_CAP: "{count}/{cap}".format_map(override)}


def undo(stream: Stream[Scope], event: Event, at: str, reason: str | None = None) -> list[Payload]:
    if event.id in undone(stream):
        return []
    before, after, now = stream.at(event.parents), stream.at((event.id,)), stream.state
    if event.type not in UNDOABLE or before is None or after is None or now is None:
        message = f"{event.type} cannot be undone: only transitions, edits and evidence can."
        raise Refusal("not-undoable", message, command("scope:cancel", stream.name))
    if _undoes_a_removal(stream, event):
        fix = command("scope:remove", stream.name, "--reason", "REASON")
        raise Refusal("not-undoable", f"{stream.name} was brought back, and an undo cannot remove it again.", fix)
    moves = before.status != after.status or before.gated != after.gated
    brief, conflicts = merge_briefs(after.brief, now.brief, before.brief)
    if moves and now.status != after.status:
        conflicts = ["its status"]
    if conflicts:
        message = f"Cannot undo {event.type} {event.id[:12]}: {', '.join(conflicts)} changed again since."
        raise Refusal("undo-overtaken", message, f"Undo the later event first: {command('scope:show', stream.name)}")
    target = before if moves else now
    finished = _before_cancellation(stream) if now.status == "cancelled" else target
    if target.status == now.status and finished.status == "completed" and finished.gated:
        _require_still_proven(now, now._replace(brief=brief))
    if moves:
        brief = brief.draft()
        brief.plan.update(status=target.status, updated=timestamp(at))
    place = now.place
    return [events.Undone(brief.text, place.directory, place.suffix, target.status, reason, event.id, target.gated)]


def bring_back(scope: Scope, removal: Event, reason: str | None) -> Payload:
    place = scope.place
    return events.Undone(scope.brief.text, place.directory, place.suffix, scope.status, reason, removal.id, scope.gated)


def result_of(scope: Scope, payload: Payload) -> Scope:
    """The brief, the place and the status that an undo would give the scope."""
    assert isinstance(payload, events.Undone)
    place = scope.place._replace(folder=FOLDER_OF.get(payload.status, ""))
    return scope._replace(brief=Brief(payload.text), place=place, status=payload.status, gated=payload.gated)


def actions_leading_to(history: Stream[Scope], result: Scope) -> list[str]:
    """The actions with gates that would otherwise be needed to get from the end of this history to the result."""
    scope = history.state
    assert scope is not None
    if result.status == "completed":
        # Taking back the cancellation of finished work completes nothing, since that completion has stood all along.
        standing = _before_cancellation(history) if scope.status == "cancelled" else scope
        is_restored = scope.status == "completed" or _unmet(result) <= _unmet(standing)
        was_completed = standing.status == "completed" and (standing.gated or not result.gated)
        return [] if was_completed and is_restored else ["scope:complete"]
    promotes = result.folder in IN_PROGRESS and scope.folder not in IN_PROGRESS
    activates = result.folder == "active" and scope.folder != "active"
    return ["scope:promote"] * promotes + ["scope:activate"] * activates


def restores_a_waiver(scope: Scope, result: Scope) -> bool:
    def waivers(brief: Brief) -> set[tuple[str, str, str | None]]:
        return {(each.key, each.wording, each.record) for each in criteria(brief) if DISPOSITION in each.item.fields}

    return not waivers(result.brief) <= waivers(scope.brief)


def _undoes_a_removal(stream: Stream[Scope], event: Event) -> bool:
    payload = stream.subject.payload(event)
    undone_event = stream.events.get(payload.event) if isinstance(payload, events.Undone) else None
    return undone_event is not None and undone_event.type == events.Dropped.TYPE


def _require_still_proven(scope: Scope, result: Scope) -> None:
    """Completing a scope ticks its criteria, so the evidence gate would not notice if an undo took a record away."""

    def proven(state: Scope) -> set[str]:
        return {each.key for each in criteria(state.brief) if judge(state, each).met}

    lost = (proven(scope) - proven(result)) | (_unmet(result) - _unmet(scope))
    if labels := [each.label for each in criteria(result.brief) if each.key in lost]:
        message = f"{scope.name} was completed, and this undo would leave item {', '.join(labels)} unproven."
        fix = f"First undo the completion, and any later act. For their ids: {command('scope:show', scope.name)}"
        raise GateRefusal("evidence-missing", message, fix)


def _unmet(scope: Scope) -> set[str]:
    return {each.criterion.key for each in judgements(scope) if not each.met}


def _before_cancellation(history: Stream[Scope]) -> Scope:
    """The scope's last state that was not `cancelled`, or its first if it never had another status."""
    states = [state for event in history if (state := history.at((event.id,)))]
    return next((each for each in reversed(states) if each.status != "cancelled"), states[0])
