"""Putting questions and requests to a person, and answering them."""

from collections.abc import Sequence

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import required_text, service
from xledger.commands.work.changes import Changes
from xledger.commands.work.local import local_events, snapshots
from xledger.commands.work.project import Project
from xledger.commands.work.report import report
from xledger.commands.work.write import write_local
from xledger.ledger.authority import escalations
from xledger.ledger.authority.escalations import Escalation, Filed, Resolved
from xledger.ledger.errors import LedgerError
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.event import Payload


class BatchApproval(NamedTuple):
    approved: list[Escalation]
    skipped: dict[str, str]
    """Why each of the others was skipped, by its id."""

    def as_json(self) -> Object:
        skipped = [{"id": name, "reason": reason} for name, reason in self.skipped.items()]
        return {"approved": self.approved, "skipped": skipped}


@service
def file(
    caller: Caller,
    kind: str,
    title: str,
    *,
    body: str = "",
    agent: str | None = None,
    context: Sequence[str] = (),
    sla_hours: float | None = None,
    dangerous: bool = False,
    name: str | None = None,
) -> Escalation:
    """`agent` is who asks, if not the caller. Without a `name`, the escalation is given an id."""
    title = required_text(title, "title")
    if name is not None:
        escalations.require_usable_id(name)
    hours = escalations.sla_hours(kind, sla_hours)
    with write_local(caller, "escalation:file") as work:
        name = name or f"esc-{work.now:%Y%m%d%H%M%S}-{work.author.command[:6]}"
        filed = Filed(name, agent or caller.actor, kind, title, body, list(context), hours, dangerous)
        return _record(work, name, escalations.file(_find(work, name), filed))


@service
def listed(
    caller: Caller,
    *,
    only_open: bool = False,
    kind: str | None = None,
    limit: int | None = None,
    as_of: str | None = None,
) -> list[Escalation]:
    """The escalations, oldest first."""
    with report(caller, as_of) as project:
        found = sorted(_all(project), key=lambda each: each["createdAt"])
    if kind is not None:
        found = [each for each in found if each["type"] == kind]
    if only_open:
        found = [each for each in found if escalations.is_open(each)]
    return found[:limit]


@service
def resolve(caller: Caller, name: str, decision: str, note: str | None = None, answer: str | None = None) -> Escalation:
    with write_local(caller, "escalation:resolve") as work:
        return _record(work, name, escalations.resolve(_load(work, name), Resolved(decision, note, answer)))


@service
def batch_approve(
    caller: Caller, names: Sequence[str] | None = None, note: str | None = None, *, include_dangerous: bool = False
) -> BatchApproval:
    """Approve these escalations or, if `names` is None, every open one. Any that is refused is skipped."""
    batch = BatchApproval([], {})
    with write_local(caller, "escalation:batch-approve") as work:
        if names is None:
            names = [each["id"] for each in _all(work.project) if escalations.is_open(each)]
        for name in dict.fromkeys(names):
            try:
                payloads = escalations.approve_in_batch(_load(work, name), note, include_dangerous=include_dangerous)
                batch.approved.append(_record(work, name, payloads))
            except LedgerError as error:
                batch.skipped[name] = error.message
    return batch


def _all(project: Project) -> list[Escalation]:
    return snapshots.shared(project, "escalation")


def _stream(work: Changes, name: str) -> str:
    return snapshots.shared_stream(work.project, "escalation", name)


def _find(work: Changes, name: str) -> Escalation | None:
    return work.stream(_stream(work, name)).state


def _load(work: Changes, name: str) -> Escalation:
    return escalations.require_found(_find(work, name), name)


def _record(work: Changes, name: str, payloads: Sequence[Payload]) -> Escalation:
    escalation: Escalation = local_events.record(work, _stream(work, name), payloads)
    return escalation
