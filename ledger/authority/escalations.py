"""Questions and requests that an agent puts to a person. Resolving one grants nothing."""

from ledger.errors import BadUsage, command
from ledger.formats.exact_json import Object
from ledger.instants import timestamp
from ledger.local import FileAdopted
from ledger.store.event import Event, Payload, payload
from ledger.store.stream import Subject

SLA_HOURS = {"cmd_approval": 1, "design_decision": 4, "approval": 4, "resource": 4, "question": 24, "external": 72}
DECISIONS = ("approved", "denied", "answered", "dismissed")
_IN_BULK = {"cmd_approval": "approved", "question": "answered"}


@payload
class Filed(Payload):
    """`agent` is who asks."""

    TYPE = "escalation.filed"

    escalation: str
    agent: str
    type: str
    title: str
    body: str
    context: list[str]
    sla_hours: float
    dangerous: bool


@payload
class Resolved(Payload):
    """The actor has decided."""

    TYPE = "escalation.resolved"

    decision: str
    note: str | None = None
    answer: str | None = None


class Adopted(FileAdopted):
    TYPE = "escalation.adopted"


def file(existing: Object | None, filed: Filed) -> list[Payload]:
    if existing:
        raise BadUsage(
            "escalation-exists", f"There is already an escalation {filed.escalation}.", "Choose another --id."
        )
    return [filed]


def resolve(escalation: Object, resolved: Resolved) -> list[Payload]:
    if escalation["status"] != "open":
        message = f"{escalation['id']} is already resolved."
        raise BadUsage("escalation-resolved", message, command("escalation:list", "--open"))
    return [resolved]


def approve_in_bulk(escalation: Object, note: str | None, *, include_dangerous: bool) -> list[Payload]:
    singly = command("escalation:resolve", escalation["id"], "--decision", "DECISION")
    if escalation["type"] not in _IN_BULK:
        raise BadUsage("not-in-bulk", f"A {escalation['type']} needs its own decision.", singly)
    if escalation["dangerous"] and not include_dangerous:
        raise BadUsage("dangerous", "It is marked dangerous.", singly)
    return resolve(escalation, Resolved(_IN_BULK[escalation["type"]], note))


def _evolve(escalation: Object | None, what: Payload, event: Event) -> Object | None:
    at = timestamp(event.at)
    match what:
        case Adopted():
            return dict(what.state)
        case Filed():
            return {
                "schemaVersion": 1,
                "id": what.escalation,
                "agentId": what.agent,
                "type": what.type,
                "title": what.title,
                "body": what.body,
                "contextRefs": what.context,
                "createdAt": at,
                "slaHours": what.sla_hours,
                "status": "open",
                "dangerous": what.dangerous,
                "resolution": None,
            }
        case Resolved() if escalation:
            resolution = {"decision": what.decision, "resolvedAt": at, "resolvedBy": event.actor}
            return escalation | {
                "status": "resolved",
                "resolution": resolution | {"note": what.note, "answer": what.answer},
            }
    return escalation


ESCALATION = Subject([Filed, Resolved, Adopted], _evolve)
