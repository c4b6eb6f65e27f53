"""The conduct audit: the rules replayed over history, and each act that went round one."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from xledger.ledger.authority import gate as authority
from xledger.ledger.formats.exact_json import Object, object_of, text_of
from xledger.ledger.kinds import kind_of
from xledger.ledger.lease.events import Stolen
from xledger.ledger.roadmap.audit import RoadmapAudit
from xledger.ledger.roadmap.events import StepDropped
from xledger.ledger.scope import audit as scope_audit
from xledger.ledger.scope import events
from xledger.ledger.scope.criteria import DISPOSITION, EVIDENCE, criteria
from xledger.ledger.scope.evidence_gate import judge, judgements
from xledger.ledger.scope.state import Scope
from xledger.ledger.signal.events import Checked
from xledger.ledger.store.event import Event, Payload
from xledger.ledger.store.stream import Redacted, Stream
from xledger.ledger.text_file import TextFile
from xledger.ledger.times import timestamp

KINDS = {
    "gate-bypassed": "a completion that did not pass the evidence gate",
    "ticked-by-hand": "a criterion or a step closed or deleted in the file, with no record that meets it",
    "waiver": "a criterion that was let go unmet",
    "forced-promotion": "a promotion over the WIP cap",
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
    """The act itself comes first."""


class Audit:
    """Feed it every stream, in any order. `approval` says how a waiver's signature stands."""

    def __init__(self, approval: Callable[[Event], str], streams: scope_audit.Streams) -> None:
        self._streams = streams
        self._approval = approval
        self._found: list[Finding] = []
        self._steals: list[tuple[Event, Stolen]] = []
        self._holds: list[tuple[Event, str | None]] = []
        """Each activation, and when that scope ended."""
        self._grants: dict[str, Stream[Object]] = {}
        self._allowed: list[tuple[Event, str]] = []

    def feed(self, stream: Stream[Any]) -> None:
        kind = kind_of(stream.name)
        if kind == "roadmap":
            self._found += _of_roadmap(stream)
        if kind == "grant":
            self._grants[stream.name.rpartition("/")[2]] = stream
        for event in stream:
            payload = stream.subject.payload(event)
            found = [*_of_any(event, payload), *(self._of_scope(stream, event, payload) if kind == "scope" else ())]
            self._found += [
                Finding(event.at, name, event.stream, event.actor, told, [event.id, *more])
                for name, told, *more in found
            ]
            if isinstance(payload, Stolen):
                self._steals.append((event, payload))
            elif isinstance(payload, Checked) and payload.row.get("result") == "allow":
                self._allowed.append((event, text_of(payload.row.get("humanApprovalRef"))))

    def findings(self) -> list[Finding]:
        return sorted(
            [*self._found, *self._mid_work_steals(), *self._lapsed_grants()], key=lambda each: (*each[:3], each[4:])
        )

    def _of_scope(self, stream: Stream[Scope], event: Event, payload: Payload | None) -> Iterator[tuple[str, ...]]:
        before, after = stream.at(event.parents), stream.at((event.id,))
        if scope_audit.bypassed_gate(stream, event, self._streams):
            gated_later = stream.state and stream.state.status == "completed" and stream.state.gated
            yield (
                "gate-bypassed",
                "completed past the gate"
                + "; it passed the gate later" * bool(gated_later and after and not after.gated),
            )
        match payload:
            case events.Promoted(wip_cap_override=dict(override)):
                yield (
                    "forced-promotion",
                    f"promoted with {override.get('count')} in progress and a cap of {override.get('cap')}",
                )
            case events.Activated():
                states = ((each.at, stream.at((each.id,))) for each in stream if each.version > event.version)
                self._holds.append(
                    (event, next((at for at, then in states if not then or then.folder != "active"), None))
                )
            case events.EvidenceWaived():
                yield "waiver", f"{payload.disposition}: {payload.reason} ({self._approval(event)})"
            case events.Completed() if before:
                yield from _self_evidence(stream, event, before)
            case events.Edited() | events.Moved() | events.Found() if after:
                yield from _by_hand(before, after)

    def _mid_work_steals(self) -> Iterator[Finding]:
        for event, payload in self._steals:
            lease = payload.previous or {}
            holder, wrote = lease.get("session_id"), text_of(lease.get("last_write_at"))
            running = [
                act
                for act, end in self._holds
                if holder in (act.session, act.actor) and act.at <= event.at and (end is None or end > event.at)
            ]
            signs = [f"was running {act.stream}" for act in running] + [f"last wrote at {wrote}"] * bool(wrote)
            if signs:
                message = f"took the lease from {holder}, who {' and '.join(signs)}"
                yield Finding(
                    event.at, "mid-work-steal", event.stream, event.actor, message, [event.id, *(e.id for e in running)]
                )

    def _lapsed_grants(self) -> Iterator[Finding]:
        for event, name in self._allowed:
            if stream := self._grants.get(name):
                earlier = stream.up_to(
                    each.id for each in stream if each.at <= event.at and each.command != event.command
                )
                if earlier.state and (code := authority.fault(earlier.state, datetime.fromisoformat(event.at))):
                    message = f"was allowed by {name} ({code})"
                    yield Finding(
                        event.at, "expired-grant", event.stream, event.actor, message, [event.id, *earlier.events]
                    )


def audit(
    streams: Iterable[Stream[Any]], approval: Callable[[Event], str], lookup: scope_audit.Streams
) -> list[Finding]:
    auditor = Audit(approval, lookup)
    for stream in streams:
        auditor.feed(stream)
    return auditor.findings()


def _of_roadmap(stream: Stream[TextFile]) -> Iterator[Finding]:
    conduct = RoadmapAudit(stream)
    for event in conduct.moves:
        yield Finding(event.at, "gate-bypassed", event.stream, event.actor, "archived with no sweep", [event.id])
    for flip in conduct.flips:
        event, how = (
            flip.event,
            "in the file" if flip.by_hand else "by a person" if flip.event.type == StepDropped.TYPE else "by a verb",
        )
        is_dropped = flip.was_deferred and flip.after in ("cancelled", "deleted")
        if is_dropped or (flip.by_hand and flip.after != "open"):
            kind = "deferral-dropped" if is_dropped else "ticked-by-hand"
            yield Finding(event.at, kind, event.stream, event.actor, f"{flip.title}: {flip.after} {how}", [event.id])


def _of_any(event: Event, payload: Payload | None) -> Iterator[tuple[str, ...]]:
    if isinstance(payload, Redacted):
        yield "redaction", payload.reason, payload.event
    under = event.authority if b'"expires_at"' in event.envelope else None
    if under and under.get("expires_at", "~") <= event.at:
        yield (
            "expired-grant",
            f"{event.type} under {under.get('lease')}'s grant, which ended at {timestamp(under['expires_at'])}",
        )


def _self_evidence(stream: Stream[Scope], completion: Event, scope: Scope) -> Iterator[tuple[str, ...]]:
    records = ((each, object_of(each.item.fields.get(EVIDENCE))) for each in criteria(scope.brief))
    own = [each for each, record in records if record.get("recorded_by") == completion.actor]
    if own:
        earlier = sorted(stream.events[each] for each in stream.ancestry(completion.parents))
        acts = (
            each.id for each in earlier if (each.type, each.actor) == (events.EvidenceRecorded.TYPE, completion.actor)
        )
        yield (
            "self-evidence",
            f"recorded the evidence for {', '.join(each.label for each in own)}, then completed it",
            *acts,
        )


def _by_hand(before: Scope | None, after: Scope) -> Iterator[tuple[str, ...]]:
    if before and before.brief.title == events.BLANK:  # what it held is no longer known
        return
    earlier, now = criteria(before.brief) if before else [], criteria(after.brief)
    waivers, keys = [each.item.fields.get(DISPOSITION) for each in earlier], {each.key for each in now}
    # A closed criterion whose key has gone may only have been reworded, so its position stands in.
    closed = {
        each.key if each.key in keys else each.item.position for each in earlier if before and not before.is_open(each)
    }
    told = [
        f"{each.label} ({each.item.title}) set to {each.item.status}"
        for each in now
        if not (after.is_open(each) or {each.key, each.item.position} & closed or judge(after, each).met)
        and (before or each.item.status.startswith("complete"))
    ]
    if before and before.folder == "active" and len(now) < len(earlier):
        unmet = (each.criterion for each in judgements(before) if not each.met)
        told += [f"{each.label} ({each.item.title}) deleted" for each in unmet if each.key not in keys]
    if told:
        yield "ticked-by-hand", "; ".join(told)
    for each in now:
        if (waiver := object_of(each.item.fields.get(DISPOSITION))) and waiver not in waivers:
            said = ": ".join(text_of(waiver.get(key)) for key in ("disposition", "reason"))
            yield "waiver", f"{said} (typed into the file, unverified)"
