"""The findings in one scope's history."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

from xledger.ledger import audit
from xledger.ledger.audit import FactsThen, Lookup
from xledger.ledger.formats.exact_json import object_of, text_of
from xledger.ledger.gates import needs_review
from xledger.ledger.lease.owners import labelled
from xledger.ledger.proof import builders, weakening
from xledger.ledger.proof.basis import Known, bases
from xledger.ledger.proof.gaps import gaps
from xledger.ledger.review.events import Review, stream_of
from xledger.ledger.scope import events
from xledger.ledger.scope.criteria import DISPOSITION, EVIDENCE, Criterion, criteria
from xledger.ledger.scope.endings import ending
from xledger.ledger.scope.evidence_gate import is_unproven, judge, judgements
from xledger.ledger.scope.file_state import is_redacted
from xledger.ledger.scope.late_work import has_other_names
from xledger.ledger.scope.state import Scope
from xledger.ledger.scope.undo import OVER_THE_CAP
from xledger.ledger.store import notes
from xledger.ledger.store.event import Event
from xledger.ledger.store.stream import Stream
from xledger.projections.reports.findings import Finding, finding


class ScopeAudit:
    def __init__(self, stream: Stream[Scope], lookup: Lookup, approval: Callable[[Event], str]) -> None:
        self._stream, self._lookup, self._approval = stream, lookup, approval

    def findings(self) -> Iterator[Finding]:
        yield from self._of_merge()
        yield from self._weakenings()
        for event in self._stream:
            if after := self._stream.at((event.id,)):
                yield from self._of_gates(event, after)
                yield from self._of_event(event, self._stream.at(event.parents), after)

    @cached_property
    def _now(self) -> Scope | None:
        """The scope as it stands, under whichever name."""
        return self._stream.state or self._lookup.live(self._lookup.present_name(self._stream.name)).state

    @cached_property
    def _has_gaps_now(self) -> bool:
        now = self._now
        if now is None or now.status != "completed":
            return False
        review = self._lookup.live(stream_of(now.first_name)).state or Review()
        return bool(gaps(now, review, lambda judged: True))

    def _of_merge(self) -> Iterator[Finding]:
        """Only the checkout's own events are judged, since work on two branches has not been merged yet."""
        stream = self._stream
        if any(len(point) > 1 for point in stream.points()) or has_other_names(stream):
            here = stream.up_to(stream.events.keys() & self._lookup.here(stream.name).events)
            if here.state and is_unproven(here.state, needs_review=False):
                message = "a merge has added a criterion that its completion never met"
                yield finding(ending(here) or next(iter(here)), "gate-bypassed", message, here.heads, detail="merge")

    def _weakenings(self) -> Iterator[Finding]:
        states = (self._stream.at((event.id,)) for event in self._stream)
        former_names = next((each.former_names for each in states if each and each.names), ())
        for each in weakening.weakenings([*map(self._lookup.live, former_names), self._stream]):
            if each.event.stream == self._stream.name:
                yield finding(each.event, weakening.KIND, each.message, is_mended=each.is_mended(self._now))

    def _of_gates(self, event: Event, after: Scope) -> Iterator[Finding]:
        if how := audit.bypassed_gate(self._stream, event, self._lookup):
            now = self._now
            is_taken_back = now is None or now.folder not in (after.folder, "completed")
            passed_later = after.status == "completed" and now and now.status == "completed" and self._is_redone(event)
            message = how + "; it passed the gate later" * bool(passed_later)
            yield finding(event, "gate-bypassed", message, is_mended=bool(is_taken_back or passed_later))
        elif "scope:complete" in audit.actions_of(self._stream, event):
            yield from self._of_completion(event, after)

    def _is_redone(self, event: Event) -> bool:
        """Whether a later completion has passed the gates."""
        later = (each for each in self._stream if each.type == events.Completed.TYPE and each.version > event.version)
        return any(not audit.bypassed_gate(self._stream, each, self._lookup) for each in later)

    def _of_completion(self, event: Event, scope: Scope) -> Iterator[Finding]:
        facts = FactsThen(self._stream, event, self._lookup)
        review = facts.known_review(scope)
        if is_redacted(self._stream, scope):
            return
        if found := gaps(scope, review, partial(facts.is_current, review)):
            is_mended = not self._has_gaps_now and not self._awaits_acceptance_run(event, scope, review)
            yield finding(event, "unproven", "; ".join(found), is_mended=is_mended)
        yield from self._self_evidence(event, scope, review)
        yield from self._self_review(event, scope, review, facts)

    def _self_review(self, completion: Event, scope: Scope, review: Review, facts: FactsThen) -> Iterator[Finding]:
        if not (review.reviewed and (cause := builders.self_review(facts.history(scope), review))):
            return
        # Where no review is asked for, the one that `drive` ran is only the builder's own second look.
        if needs_review(facts.policy) or notes.REVIEWER not in (review.reviewed.authority or {}):
            message = f"its reviewer, {builders.party_of(review.reviewed)}, {cause}"
            latest = self._lookup.live(stream_of(scope.first_name)).state or review
            is_mended = not (latest.failures or builders.self_review(facts.history(scope), latest))
            yield finding(completion, "self-review", message, [review.reviewed.id], is_mended=is_mended)

    def _awaits_acceptance_run(self, completion: Event, scope: Scope, then: Review) -> bool:
        """A pass that was stale at the completion is mended only by a later one."""
        now = self._lookup.live(stream_of(scope.first_name)).state or then
        return notes.STALE in (completion.authority or {}) and now.acceptance == then.acceptance

    def _self_evidence(self, completion: Event, scope: Scope, review: Review) -> Iterator[Finding]:
        stream, actor = self._stream, completion.actor
        stated = (each.criterion for each in bases(scope, review) if each.known in (Known.STATED, Known.TYPED))
        if labels := [c.label for c in stated if object_of(c.item.fields.get(EVIDENCE)).get("recorded_by") == actor]:
            earlier = sorted(stream.events[each] for each in stream.ancestry(completion.parents))
            recordings = (e.id for e in earlier if e.type == events.EvidenceRecorded.TYPE and e.actor == actor)
            message = f"recorded the evidence for {', '.join(labels)}, then completed it"
            yield finding(completion, "self-evidence", message, recordings, is_mended=self._are_observed(labels))

    def _are_observed(self, labels: list[str]) -> bool:
        if (now := self._now) is None:
            return False
        found = bases(now, self._lookup.live(stream_of(now.first_name)).state or Review())
        return {each.criterion.label for each in found if each.known == Known.OBSERVED}.issuperset(labels)

    def _of_event(self, event: Event, before: Scope | None, after: Scope) -> Iterator[Finding]:
        payload = self._stream.subject.payload(event)
        if event.type == events.Requeued.TYPE:  # to redact its reason must not hide a steal
            payload = self._stream.as_folded(event)
        match payload:
            case events.Promoted(wip_cap_override=dict(override)):
                message = f"promoted with {override.get('count')} in progress and a cap of {override.get('cap')}"
                yield finding(event, "forced-promotion", message)
            case events.Undone() if forced := (event.authority or {}).get(OVER_THE_CAP):
                count, _, cap = forced.partition("/")
                yield finding(event, "forced-promotion", f"undone with {count} in progress and a cap of {cap}")
            case events.Requeued(is_steal=True):
                message = f"requeued the work of {labelled(payload.taken_from or 'someone')}: {payload.reason}"
                yield finding(event, "mid-work-steal", message)
            case events.EvidenceWaived():
                yield finding(event, "waiver", f"{payload.disposition}: {payload.reason} ({self._approval(event)})")
        if is_redacted(self._stream, after) or is_redacted(self._stream, before):  # nothing to compare
            return
        if isinstance(payload, events.Edited | events.Moved | events.Found):
            yield from self._of_outside_edit(event, before, after)
        is_change = isinstance(payload, events.Edited | events.Undone | events.EvidenceRecorded)
        if is_change and before and before.status == after.status == "completed":
            yield from self._after_completion(event, before, after)

    def _after_completion(self, event: Event, before: Scope, after: Scope) -> Iterator[Finding]:
        review = FactsThen(self._stream, event, self._lookup).known_review(after)
        old, new = (gaps(each, review, lambda judged: True) for each in (before, after))
        if len(new) > len(old):
            message = f"after its completion: {'; '.join(each for each in new if each not in old)}"
            yield finding(event, "unproven", message, detail="later", is_mended=not self._has_gaps_now)

    def _of_outside_edit(self, event: Event, before: Scope | None, after: Scope) -> Iterator[Finding]:
        """`before` is None for a brief that someone added by hand."""
        old, new = criteria(before.brief) if before else [], criteria(after.brief)
        changes = {e.key: f"{_named(e)} set to {e.item.status}" for e in _closed_unmet(before, after, old, new)}
        if before and before.folder == "active" and len(new) < len(old):
            changes |= {each.key: f"{_named(each)} deleted" for each in _deleted_unmet(before, new)}
        if changes:
            now = self._now
            sound = {e.key for e in criteria(now.brief) if now.is_open(e) or judge(now, e).met} if now else set()
            yield finding(event, "ticked-by-hand", "; ".join(changes.values()), is_mended=sound.issuperset(changes))
        old_waivers = [each.item.fields.get(DISPOSITION) for each in old]
        for each in new:
            if (waiver := object_of(each.item.fields.get(DISPOSITION))) and waiver not in old_waivers:
                stated = f"{text_of(waiver.get('disposition'))}: {text_of(waiver.get('reason'))}"
                yield finding(event, "waiver", f"{stated} (typed into the file, unverified)", detail=each.key)


def _closed_unmet(
    before: Scope | None, after: Scope, old: list[Criterion], new: list[Criterion]
) -> Iterator[Criterion]:
    """The criteria that the edit closed with no record that meets them. In a new brief, only completed ones count."""
    keys = {each.key for each in new}
    # A closed criterion whose key has gone may only have been reworded, so it is matched by its position.
    closed = (each for each in old if before and not before.is_open(each))
    closed_already = {each.key if each.key in keys else each.item.position for each in closed}
    for each in new:
        if after.is_open(each) or each.key in closed_already or each.item.position in closed_already:
            continue
        if not judge(after, each).met and (before or each.item.status.startswith("complete")):
            yield each


def _deleted_unmet(before: Scope, remaining: list[Criterion]) -> list[Criterion]:
    keys = {each.key for each in remaining}
    return [each.criterion for each in judgements(before) if not each.met and each.criterion.key not in keys]


def _named(criterion: Criterion) -> str:
    return f"{criterion.label} ({criterion.title})"
