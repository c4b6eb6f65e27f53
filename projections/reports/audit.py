"""The audit: it checks history against the rules, and finds each act that went around one."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any

from xledger.ledger.audit import Lookup
from xledger.ledger.authority import gate as authority
from xledger.ledger.authority.gate import Grant
from xledger.ledger.formats.exact_json import text_of
from xledger.ledger.formats.paths import PROJECT_DEFINITION
from xledger.ledger.lease.events import Stolen
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.policy import weakening
from xledger.ledger.policy.settings import values
from xledger.ledger.roadmap.audit import Flip, RoadmapAudit
from xledger.ledger.roadmap.events import StepDropped
from xledger.ledger.scope import events
from xledger.ledger.scope.state import Scope
from xledger.ledger.signal.events import Checked
from xledger.ledger.store import notes
from xledger.ledger.store.event import Event, Payload
from xledger.ledger.store.kinds import kind_of
from xledger.ledger.store.stream import Redacted, Stream
from xledger.ledger.text_file import TextFile
from xledger.ledger.times import timestamp
from xledger.projections.reports.findings import Finding, finding
from xledger.projections.reports.scope_audit import ScopeAudit


class _Activation(NamedTuple):
    event: Event
    until: str | None
    """When the scope left active/. None if it is still there."""

    def is_held_by(self, holder: object, at: str) -> bool:
        is_active = self.event.at <= at and (self.until is None or at < self.until)
        return is_active and holder in (self.event.session, self.event.actor)


class Audit:
    """Feed it every stream, in any order, and then ask for the findings.

    `approval` says whether a waiver is signed, and by whom.
    """

    def __init__(self, approval: Callable[[Event], str], lookup: Lookup) -> None:
        self._approval = approval
        self._lookup = lookup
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
        elif kind == "scope":
            self._found += ScopeAudit(stream, self._lookup, self._approval).findings()
        elif stream.name == PROJECT_DEFINITION:
            self._found += of_policy(stream)
        for event in stream:
            payload = stream.subject.payload(event)
            self._found += _of_any_event(event, payload)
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
                yield finding(event, "mid-work-steal", message, (activation.id for activation in running))

    def _uses_of_expired_grants(self) -> Iterator[Finding]:
        for event, name in self._grant_uses:
            if stream := self._grants.get(name):
                # The command that uses a single-use grant also spends it, which must not count against that use.
                earlier = (each.id for each in stream if each.at <= event.at and each.command != event.command)
                grant = stream.up_to(earlier)
                if grant.state and (code := authority.fault(grant.state, datetime.fromisoformat(event.at))):
                    yield finding(event, "expired-grant", f"was allowed by {name} ({code})", grant.events)


def audit(streams: Iterable[Stream[Any]], approval: Callable[[Event], str], lookup: Lookup) -> list[Finding]:
    auditor = Audit(approval, lookup)
    for stream in streams:
        auditor.feed(stream)
    return auditor.findings()


def _left_active_at(stream: Stream[Scope], activation: Event) -> str | None:
    for event in stream:
        if event.version > activation.version:
            scope = stream.at((event.id,))
            if scope is None or scope.folder != "active":
                return event.at
    return None


def of_policy(definition: Stream[Scope]) -> Iterator[Finding]:
    now = values(definition.state and definition.state.brief)
    for event, before, weakened in weakening.in_history(definition):
        still = {each.field for each in weakening.weakenings(before, now)}
        is_mended = still.isdisjoint(each.field for each in weakened)
        yield finding(event, weakening.KIND, "; ".join(map(str, weakened)), is_mended=is_mended)


def _of_roadmap(stream: Stream[TextFile]) -> Iterator[Finding]:
    history = RoadmapAudit(stream)
    for event in history.moves:
        yield finding(event, "gate-bypassed", "archived by hand")
    for flip in history.flips:
        message = f"{flip.title}: {flip.after} {_how_changed(flip)}"
        if flip.was_deferred and flip.after in ("cancelled", "deleted"):
            yield finding(flip.event, "deferral-dropped", message, detail=flip.title)
        elif flip.by_hand and flip.after != "open":
            yield finding(flip.event, "ticked-by-hand", message, detail=flip.title)


def _how_changed(flip: Flip) -> str:
    if flip.by_hand:
        return "in the file"
    return "by a person" if flip.event.type == StepDropped.TYPE else "by a verb"


def _of_any_event(event: Event, payload: Payload | None) -> Iterator[Finding]:
    if isinstance(payload, Redacted):
        yield finding(event, "redaction", payload.reason, [payload.event])
    if isinstance(payload, events.Activated) and (offered := (event.authority or {}).get(notes.PLAN_WAS_AT)):
        yield finding(event, "against-next", f"activated while the ordered plan was at {offered}")
    # Searching the bytes first saves parsing the envelope of nearly every event.
    grant = event.authority if b'"expires_at"' in event.envelope else None
    if grant and "expires_at" in grant and grant["expires_at"] <= event.at:
        message = f"{event.type} under {grant.get('lease')}'s grant, which ended at {timestamp(grant['expires_at'])}"
        yield finding(event, "expired-grant", message)
