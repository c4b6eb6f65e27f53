"""Questions and requests that an agent puts to a person. Resolving one grants nothing."""

from xledger.ledger.adopted_file import FileAdopted
from xledger.ledger.errors import BadUsage, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject
from xledger.ledger.times import timestamp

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


def _evolve(escalation: Object | None, payload: Payload, event: Event) -> Object | None:
    at = timestamp(event.at)
    match payload:
        case Adopted():
            return dict(payload.state)
        case Filed():
            return {
                "schemaVersion": 1,
                "id": payload.escalation,
                "agentId": payload.agent,
                "type": payload.type,
                "title": payload.title,
                "body": payload.body,
                "contextRefs": payload.context,
                "createdAt": at,
                "slaHours": payload.sla_hours,
                "status": "open",
                "dangerous": payload.dangerous,
                "resolution": None,
            }
        case Resolved() if escalation:
            resolution = {"decision": payload.decision, "resolvedAt": at, "resolvedBy": event.actor}
            return escalation | {
                "status": "resolved",
                "resolution": resolution | {"note": payload.note, "answer": payload.answer},
            }
    return escalation


ESCALATION = Subject([Filed, Resolved, Adopted], _evolve)
