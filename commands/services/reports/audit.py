"""Auditing a ledger, together with the edits to its files that nobody has recorded yet."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import Any

from xledger.commands.adapters.caller import Caller
from xledger.commands.services import signatures
from xledger.commands.services.audit_lookup import lookup_in
from xledger.commands.services.scopes.lookup import names_of, stream_named
from xledger.commands.services.service import required_text, service
from xledger.commands.work import scan
from xledger.commands.work.open import read
from xledger.commands.work.standing.shelved import hide_elsewhere
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger import finding
from xledger.ledger.errors import Refusal, command
from xledger.ledger.finding import Acknowledged, Acknowledgement
from xledger.ledger.formats.exact_json import Object, text_of
from xledger.ledger.lease.events import Stolen
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.same_name import own_part
from xledger.ledger.store import log
from xledger.ledger.store.kinds import is_brief, kind_of
from xledger.ledger.store.stream import Stream
from xledger.ledger.wording import one_line
from xledger.projections import tables
from xledger.projections.reports.audit import audit
from xledger.projections.reports.findings import ACKNOWLEDGED, KINDS, Finding
from xledger.projections.reports.refusals import past_refusals

_SHORTEST_ID = 6


class AuditReport(NamedTuple):
    findings: list[Finding]
    """Oldest first. A limit leaves out the oldest."""
    counts: dict[str, int]
    """By kind, including the findings that a limit left out, but not those that a person has closed."""
    failing: list[str]
    """The kinds that the caller asked to fail on, and that were found."""

    def as_json(self) -> Object:
        return {"ok": not self.failing, "counts": self.counts, "findings": [each._asdict() for each in self.findings]}


class Acknowledging(NamedTuple):
    finding: Finding
    changed: bool

    def as_json(self) -> Object:
        return {"changed": self.changed, "finding": self.finding._asdict()}


@service
def run_audit(
    caller: Caller,
    *,
    fail_on: Collection[str] = (),
    reference: str | None = None,
    since: str | None = None,
    limit: int | None = None,
    as_of: str | None = None,
    here: bool = False,
) -> AuditReport:
    """Audit the whole ledger, or the one scope or stream that `reference` names."""
    with read(caller) as project:
        if here:
            hide_elsewhere(project)
        if fail_on:
            scan.require_whole_history(project)
        name = stream_named(project, reference) if reference else None
        work = UnitOfWork(project)
        found = _of_recent_streams(work, since, as_of) if since and not name else findings(work, name, as_of)
    found = [each for each in found if since is None or each.at >= since]
    counts = Counter(each.kind for each in found if not each.acknowledged)
    left_out = 0 if limit is None else max(0, len(found) - limit)
    failing = sorted(kind for kind in counts if kind in fail_on)
    return AuditReport(found[left_out:], {kind: counts[kind] for kind in KINDS}, failing)


@service
def acknowledge(caller: Caller, reference: str, reason: str, key: str | None = None) -> Acknowledging:
    """Close the finding whose id starts with `reference`. This needs a person. `key` is an SSH key to sign with."""
    reason = required_text(reason, "reason")
    with read(caller) as project:
        found = _named(findings(UnitOfWork(project)), reference)
    if found.acknowledged:
        return Acknowledging(found, changed=False)
    caller = caller.confirmed(f"accept {found.kind} on {found.stream} ({one_line(found.message)})")
    stream = finding.stream_of(found.id)
    with read(caller) as project:  # without the write lock, since the key may ask for its passphrase
        payload = signatures.signed(project, stream, Acknowledged(found.kind, found.stream, reason), caller.actor, key)
    with write(caller, "ledger:acknowledge") as work:
        if is_brief(found.stream):
            work.briefs.record_edits(found.stream)  # so that the act is on record as well
        [event] = work.record(stream, [payload])
    return Acknowledging(_closed(found, Acknowledgement(event, reason)), changed=True)


def findings(work: UnitOfWork, name: str | None = None, as_of: str | None = None) -> list[Finding]:
    """`work` is never committed. It has no actor, because the outside edits that this finds are not the caller's."""
    project = work.project
    if not as_of:
        _record_edits(work, (lambda _: [name]) if name and is_brief(name) else scan.full_scan)
    names = names_of(project, name) if name else []
    scope, foreign = work.stream(name).state if name and is_brief(name) else None, set[str]()
    if scope and scope.shared_name:
        shared = work.stream(scope.shared_name)
        names, foreign = [*dict.fromkeys([*names, shared.name])], shared.events.keys() - own_part(shared, scope).events
    streams = (stream.as_of(as_of) for stream in _streams(work, names))
    found = audit(streams, signatures.approval(project), lookup_in(work, as_of))
    if name:
        own_events = {event_id for each in names for event_id in work.stream(each).events}
        found = [each for each in found if each.stream in names or not own_events.isdisjoint(each.events)]
    return _as_they_stand(work, [each for each in found if each.events[0] not in foreign], as_of)


def _of_recent_streams(work: UnitOfWork, since: str, as_of: str | None) -> list[Finding]:
    """A finding has the time of an event in its stream, so no other stream can have one since then."""
    if not as_of:
        _record_edits(work, scan.by_change_times)
    return findings_in(
        work, {*log.streams_after(work.db, since, or_at=True), *(each.stream for each in work.events)}, as_of
    )


def findings_in(work: UnitOfWork, names: set[str], as_of: str | None) -> list[Finding]:
    """Those in these streams alone. A steal and the use of a grant are judged with the other streams that they need."""
    needed = set(log.streams_under(work.db, "grant") if any(kind_of(each) == "signal" for each in names) else ())
    for stream in (work.stream(each) for each in names if kind_of(each) == "lease"):
        steals = (each for each in map(stream.subject.payload, stream) if isinstance(each, Stolen))
        holders = (text_of((each.previous or {}).get("session_id")) for each in steals)
        needed.update(name for holder in holders for name in log.streams_activated_by(work.db, holder))
    streams = (stream.as_of(as_of) for stream in _with_edits(work, names | needed))
    found = audit(streams, signatures.approval(work.project), lookup_in(work, as_of))
    return _as_they_stand(work, [each for each in found if each.stream in names], as_of)


def _as_they_stand(work: UnitOfWork, found: list[Finding], as_of: str | None) -> list[Finding]:
    unrecorded = {event.id for event in work.events}
    signers = signatures.allowed_signers(work.project) if found else None
    found = with_acknowledgements(work, found, signers, as_of) if found else []
    if past := list(past_refusals(found, lambda: log.of_types_under(work.db, "signal", ["gate.refused"]))):
        found = sorted([*found, *with_acknowledgements(work, past, signers, as_of)], key=lambda each: each.at)
    return [_marked_unrecorded(each) if each.events[0] in unrecorded else each for each in found]


def with_acknowledgements(
    work: UnitOfWork, found: list[Finding], signers: str | None, as_of: str | None = None
) -> list[Finding]:
    """The findings, with those that a person has closed marked so."""
    streams = (work.stream(name).as_of(as_of) for name in log.streams_under(work.db, "finding"))
    closed = {stream.name: signatures.acknowledgement(signers, stream) for stream in streams}
    return [_closed(each, closed.get(finding.stream_of(each.id))) for each in found]


def _named(found: list[Finding], reference: str) -> Finding:
    matches = [each for each in found if len(reference) >= _SHORTEST_ID and each.id.startswith(reference.lower())]
    if len({each.id for each in matches}) == 1:
        return matches[0]
    message = f"{'Several findings have' if matches else 'No finding has'} an id that starts with {reference}."
    fix = f"Give {_SHORTEST_ID} or more characters of an id from {command('ledger:audit')}"
    raise Refusal("finding-not-found", message, fix)


def _closed(found: Finding, by: Acknowledgement | None) -> Finding:
    if by is None:
        return found
    closing = {"actor": by.event.actor, "at": by.event.at, "reason": by.reason}
    return found._replace(status=ACKNOWLEDGED, acknowledged=closing)


def _record_edits(work: UnitOfWork, scanned: Callable[[UnitOfWork], list[str]]) -> None:
    """Turn outside edits into events, in memory. Otherwise anyone could hide an edit by never recording it."""
    with work.project.steady():
        for each in scanned(work):
            work.briefs.record_edits(each)
        work.text_files.record_all_edits("roadmap")


def _streams(work: UnitOfWork, names: list[str]) -> Iterator[Stream[Any]]:
    """With a scope named, skip the other scopes. Keep streams such as leases, whose findings may concern it."""
    wanted = {each for each in log.streams_with_history(work.db) if not names or kind_of(each) != "scope"}
    return _with_edits(work, {*wanted, *names, *(each.stream for each in work.events)})


def _with_edits(work: UnitOfWork, names: set[str]) -> Iterator[Stream[Any]]:
    """These streams, of which only the edited ones stay in memory."""
    edited = {stream.name: stream for stream in work.changed_streams() if stream.name in names}
    yield from tables.replay(work.db, names - edited.keys(), work.project.shelved)
    yield from edited.values()


def _marked_unrecorded(finding: Finding) -> Finding:
    """Its event exists only in memory, so the id would lead nowhere."""
    return finding._replace(message=f"{finding.message} (not recorded yet)", events=[])
