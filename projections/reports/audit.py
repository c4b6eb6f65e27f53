"""The audit: it checks history against the rules, and finds each act that went around one."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from xledger.ledger import audit as scope_audit
from xledger.ledger.authority import gate as authority
from xledger.ledger.authority.gate import Grant
from xledger.ledger.formats.exact_json import object_of, text_of
from xledger.ledger.lease.events import Stolen
from xledger.ledger.roadmap.audit import Flip, RoadmapAudit
from xledger.ledger.roadmap.events import StepDropped
from xledger.ledger.scope import events
from xledger.ledger.scope.criteria import DISPOSITION, EVIDENCE, Criterion, criteria
from xledger.ledger.scope.endings import ending
from xledger.ledger.scope.evidence_gate import is_unproven, judge, judgements
from xledger.ledger.scope.late_work import has_other_names
from xledger.ledger.scope.state import Scope
from xledger.ledger.scope.undo import OVER_THE_CAP
from xledger.ledger.signal.events import Checked
from xledger.ledger.store.event import Event, Payload
from xledger.ledger.store.kinds import kind_of
from xledger.ledger.store.stream import Redacted, Stream
from xledger.ledger.text_file import TextFile
from xledger.ledger.times import timestamp

KINDS = {
    "gate-bypassed": "a completion that did not pass its gates",
    "ticked-by-hand": "a criterion or a step closed or deleted in the file, with no record that meets it",
    "waiver": "a criterion that was let go unmet",
    "forced-promotion": "a promotion or an undo over the WIP cap",
    "mid-work-steal": "a lease taken from a holder who was at work",
    "expired-grant": "an act under a grant that had run out",
    "self-evidence": "evidence recorded by the actor who then completed the work",
    "deferral-dropped": "a roadmap's deferred step that was cancelled or deleted",
    "redaction": "a payload that was blanked",
}


class Finding(NamedTuple):
    at: str
    kind: str
    stream: str
    actor: str | None
    message: str
    events: list[str]
    """The ids of the act itself, and then of the events that explain it."""


class _Activation(NamedTuple):
    event: Event
    until: str | None
    """When the scope left active/. None if it is still there."""

    def is_held_by(self, holder: object, at: str) -> bool:
        is_active = self.event.at <= at and (self.until is None or at < self.until)
        return is_active and holder in (self.event.session, self.event.actor)


class Audit:
    """Feed it every stream, in any order, and then ask for the findings.

    `approval` says whether a waiver is signed, and by whom. `streams` looks up the policy and the reviews.
    """

    def __init__(self, approval: Callable[[Event], str], streams: scope_audit.Streams) -> None:
        self._approval = approval
        self._streams = streams
        self._found: list[Finding] = []
        # Steals and uses of a grant are judged against other streams, so they wait until all have been fed.
        self._steals: list[tuple[Event, Stolen]] = []
        self._activations: list[_Activation] = []
        self._grants: dict[str, Stream[Grant]] = {}
        self._grant_uses: list[tuple[Event, str]] = []

    def feed(self, stream: Stream[Any]) -> None:
        kind = kind_of(stream.name)
        if kind == "roadmap":
            self._found += _of_roadmap(stream)
        elif kind == "grant":
            self._grants[stream.name.rpartition("/")[2]] = stream
        if kind == "scope" and (any(len(point) > 1 for point in stream.points()) or has_other_names(stream)):
            self._found += _of_merge(stream.up_to(stream.events.keys() & self._streams(stream.name).events))
        for event in stream:
            payload = stream.subject.payload(event)
            self._found += _of_any_event(event, payload)
            if kind == "scope":
                self._found += self._of_scope_event(stream, event, payload)
            if isinstance(payload, events.Activated):
                self._activations.append(_Activation(event, _left_active_at(stream, event)))
            elif isinstance(payload, Stolen):
                self._steals.append((event, payload))
            elif isinstance(payload, Checked) and payload.row.get("result") == "allow":
                self._grant_uses.append((event, text_of(payload.row.get("humanApprovalRef"))))

    def findings(self) -> list[Finding]:
        """Oldest first. The actor may be None, so it plays no part in the order."""
        found = [*self._found, *self._mid_work_steals(), *self._uses_of_expired_grants()]
        return sorted(found, key=lambda each: (each.at, each.kind, each.stream, each.message, each.events))

    def _of_scope_event(self, stream: Stream[Scope], event: Event, payload: Payload | None) -> Iterator[Finding]:
        before, after = stream.at(event.parents), stream.at((event.id,))
        if after and scope_audit.bypassed_gate(stream, event, self._streams):
            yield _bypass(event, after, stream.state)
        match payload:
            case events.Promoted(wip_cap_override=dict(override)):
                message = f"promoted with {override.get('count')} in progress and a cap of {override.get('cap')}"
                yield _finding(event, "forced-promotion", message)
            case events.Undone() if forced := (event.authority or {}).get(OVER_THE_CAP):
                count, _, cap = forced.partition("/")
                yield _finding(event, "forced-promotion", f"undone with {count} in progress and a cap of {cap}")
            case events.EvidenceWaived():
                yield _finding(event, "waiver", f"{payload.disposition}: {payload.reason} ({self._approval(event)})")
            case events.Completed() if before:
                yield from _self_evidence(stream, event, before)
            case events.Edited() | events.Moved() | events.Found() if after:
                yield from _of_outside_edit(event, before, after)

    def _mid_work_steals(self) -> Iterator[Finding]:
        for event, payload in self._steals:
            lease = payload.previous or {}
            holder = lease.get("session_id")
            running = [each.event for each in self._activations if each.is_held_by(holder, event.at)]
            signs_of_work = [f"was running {activation.stream}" for activation in running]
            if last_write := text_of(lease.get("last_write_at")):
                signs_of_work.append(f"last wrote at {last_write}")
            if signs_of_work:
                message = f"took the lease from {holder}, who {' and '.join(signs_of_work)}"
                yield _finding(event, "mid-work-steal", message, (activation.id for activation in running))

    def _uses_of_expired_grants(self) -> Iterator[Finding]:
        for event, name in self._grant_uses:
            if stream := self._grants.get(name):
                # The command that uses a single-use grant also spends it, which must not count against that use.
                earlier = (each.id for each in stream if each.at <= event.at and each.command != event.command)
                grant = stream.up_to(earlier)
                if grant.state and (code := authority.fault(grant.state, datetime.fromisoformat(event.at))):
                    yield _finding(event, "expired-grant", f"was allowed by {name} ({code})", grant.events)


def audit(
    streams: Iterable[Stream[Any]], approval: Callable[[Event], str], lookup: scope_audit.Streams
) -> list[Finding]:
    auditor = Audit(approval, lookup)
    for stream in streams:
        auditor.feed(stream)
    return auditor.findings()


def _finding(event: Event, kind: str, message: str, related: Iterable[str] = ()) -> Finding:
    return Finding(event.at, kind, event.stream, event.actor, message, list(dict.fromkeys([event.id, *related])))


def _of_merge(here: Stream[Scope]) -> Iterator[Finding]:
    """Only the checkout's own events are judged, since work on two branches has not been merged yet."""
    if here.state and is_unproven(here.state, needs_review=False):
        message = "a merge has added a criterion that its completion never met"
        yield _finding(ending(here) or next(iter(here)), "gate-bypassed", message, here.heads)


def _left_active_at(stream: Stream[Scope], activation: Event) -> str | None:
    for event in stream:
        if event.version > activation.version:
            scope = stream.at((event.id,))
            if scope is None or scope.folder != "active":
                return event.at
    return None


def _bypass(event: Event, after: Scope, latest: Scope | None) -> Finding:
    message = "completed past the gate"
    if not after.gated and latest and latest.status == "completed" and latest.gated:
        message += "; it passed the gate later"
    return _finding(event, "gate-bypassed", message)


def _of_roadmap(stream: Stream[TextFile]) -> Iterator[Finding]:
    history = RoadmapAudit(stream)
    for event in history.moves:
        yield _finding(event, "gate-bypassed", "archived by hand")
    for flip in history.flips:
        message = f"{flip.title}: {flip.after} {_how_changed(flip)}"
        if flip.was_deferred and flip.after in ("cancelled", "deleted"):
            yield _finding(flip.event, "deferral-dropped", message)
        elif flip.by_hand and flip.after != "open":
            yield _finding(flip.event, "ticked-by-hand", message)


def _how_changed(flip: Flip) -> str:
    if flip.by_hand:
        return "in the file"
    return "by a person" if flip.event.type == StepDropped.TYPE else "by a verb"


def _of_any_event(event: Event, payload: Payload | None) -> Iterator[Finding]:
    if isinstance(payload, Redacted):
        yield _finding(event, "redaction", payload.reason, [payload.event])
    # Searching the bytes first saves parsing the envelope of nearly every event.
    grant = event.authority if b'"expires_at"' in event.envelope else None
    if grant and "expires_at" in grant and grant["expires_at"] <= event.at:
        message = f"{event.type} under {grant.get('lease')}'s grant, which ended at {timestamp(grant['expires_at'])}"
        yield _finding(event, "expired-grant", message)


def _self_evidence(stream: Stream[Scope], completion: Event, scope: Scope) -> Iterator[Finding]:
    actor = completion.actor
    records = ((each.label, object_of(each.item.fields.get(EVIDENCE))) for each in criteria(scope.brief))
    labels = [label for label, record in records if record.get("recorded_by") == actor]
    if labels:
        earlier = sorted(stream.events[each] for each in stream.ancestry(completion.parents))
        recordings = (each.id for each in earlier if each.type == events.EvidenceRecorded.TYPE and each.actor == actor)
        message = f"recorded the evidence for {', '.join(labels)}, then completed it"
        yield _finding(completion, "self-evidence", message, recordings)


def _of_outside_edit(event: Event, before: Scope | None, after: Scope) -> Iterator[Finding]:
    """`before` is None for a brief that someone added by hand."""
    if before and before.brief.title == events.BLANK:  # it was redacted, so there is nothing to compare with
        return
    old = criteria(before.brief) if before else []
    new = criteria(after.brief)
    changes = [f"{_named(each)} set to {each.item.status}" for each in _closed_unmet(before, after, old, new)]
    if before and before.folder == "active" and len(new) < len(old):
        changes += [f"{_named(each)} deleted" for each in _deleted_unmet(before, new)]
    if changes:
        yield _finding(event, "ticked-by-hand", "; ".join(changes))
    old_waivers = [each.item.fields.get(DISPOSITION) for each in old]
    for each in new:
        if (waiver := object_of(each.item.fields.get(DISPOSITION))) and waiver not in old_waivers:
            stated = f"{text_of(waiver.get('disposition'))}: {text_of(waiver.get('reason'))}"
            yield _finding(event, "waiver", f"{stated} (typed into the file, unverified)")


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
    return f"{criterion.label} ({criterion.item.title})"
