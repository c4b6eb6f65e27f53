"""Auditing a ledger, together with the edits to its files that nobody has recorded yet."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from xledger.commands.adapters.caller import Caller
from xledger.commands.services import signatures
from xledger.commands.services.scopes.lookup import names_of, stream_named
from xledger.commands.services.service import service
from xledger.commands.work import scan
from xledger.commands.work.open import read
from xledger.commands.work.project import Project
from xledger.commands.work.standing.shelved import hide_elsewhere
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.store.kinds import is_brief, kind_of
from xledger.ledger.store.stream import Stream
from xledger.projections import tables
from xledger.projections.reports.audit import KINDS, Finding, audit


class AuditReport(NamedTuple):
    findings: list[Finding]
    """Oldest first. A limit leaves out the oldest."""
    counts: dict[str, int]
    """By kind, including the findings that a limit left out."""
    failing: list[str]
    """The kinds that the caller asked to fail on, and that were found."""

    def as_json(self) -> Object:
        return {"ok": not self.failing, "counts": self.counts, "findings": [each._asdict() for each in self.findings]}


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
        found = [each for each in _findings(project, name, as_of) if since is None or each.at >= since]
    counts = Counter(each.kind for each in found)
    left_out = 0 if limit is None else max(0, len(found) - limit)
    failing = sorted(kind for kind in counts if kind in fail_on)
    return AuditReport(found[left_out:], {kind: counts[kind] for kind in KINDS}, failing)


def _findings(project: Project, name: str | None, as_of: str | None) -> list[Finding]:
    # This is never committed. It has no actor, because the outside edits that it finds are not the caller's.
    work = UnitOfWork(project)
    if not as_of:
        _record_edits(work, name)
    names = names_of(project, name) if name else []
    streams = (stream.as_of(as_of) for stream in _streams(work, names))
    found = audit(streams, signatures.approval(project), work.in_checkout)
    if name:
        own_events = {event_id for each in names for event_id in work.stream(each).events}
        found = [each for each in found if each.stream in names or not own_events.isdisjoint(each.events)]
    unrecorded = {event.id for event in work.events}
    return [_marked_unrecorded(each) if each.events[0] in unrecorded else each for each in found]


def _record_edits(work: UnitOfWork, name: str | None) -> None:
    """Turn outside edits into events, in memory. Otherwise anyone could hide an edit by never recording it."""
    with work.project.steady():
        for each in [name] if name and is_brief(name) else scan.full_scan(work):
            work.briefs.record_edits(each)
        work.text_files.record_all_edits("roadmap")


def _streams(work: UnitOfWork, names: list[str]) -> Iterator[Stream[Any]]:
    """With a scope named, skip the other scopes. Keep streams such as leases, whose findings may concern it."""
    edited = {stream.name: stream for stream in work.changed_streams()}

    def is_wanted(other: str) -> bool:
        return other not in edited and (not names or other in names or kind_of(other) != "scope")

    yield from tables.replay(work.db, is_wanted, work.project.shelved)
    yield from edited.values()


def _marked_unrecorded(finding: Finding) -> Finding:
    """Its event exists only in memory, so the id would lead nowhere."""
    return finding._replace(message=f"{finding.message} (not recorded yet)", events=[])
