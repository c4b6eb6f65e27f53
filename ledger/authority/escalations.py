"""Questions and requests that an agent puts to a person. Resolving one grants nothing."""

import re
from typing import TypedDict, cast

from xledger.ledger.adopted_file import FileAdopted
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject
from xledger.ledger.times import timestamp

SLA_HOURS = {"cmd_approval": 1, "design_decision": 4, "approval": 4, "resource": 4, "question": 24, "external": 72}
"""The types of escalation, each with how soon it needs an answer by default."""
DECISIONS = ("approved", "denied", "answered", "dismissed")
_BATCH_DECISIONS = {"cmd_approval": "approved", "question": "answered"}
"""The types that a batch approval takes, each with the decision that it records."""


class Resolution(TypedDict, total=False):
    """An adopted file may lack any of these."""

    decision: str
    resolvedAt: str
    resolvedBy: str | None
    note: str | None
    answer: str | None


class Escalation(TypedDict):
    """It has the shape of Directive's file."""

    schemaVersion: int
    id: str
    agentId: str
    type: str
    title: str
    body: str
    contextRefs: list[str]
    createdAt: str
    slaHours: float
    status: str
    dangerous: bool
    resolution: Resolution | None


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
    """The event's actor is who decided."""

    TYPE = "escalation.resolved"

    decision: str
    note: str | None = None
    answer: str | None = None


class Adopted(FileAdopted):
    TYPE = "escalation.adopted"


def require_usable_id(name: str) -> None:
    """The id becomes the name of a file."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
        message = "Invalid value for --id: use up to 100 letters, digits, dots, dashes and underscores."
        raise BadUsage("bad-usage", message, "Choose another --id, or leave it out.")


def sla_hours(kind: str, given: float | None) -> float:
    """How soon it needs an answer. A whole number of hours is stored as an integer."""
    if kind not in SLA_HOURS:
        raise BadUsage("bad-usage", f"There is no type of escalation {kind}.", f"Use one of {', '.join(SLA_HOURS)}.")
    hours = SLA_HOURS[kind] if given is None else given
    if not 0 < hours < 1e9:
        message = "Invalid value for --sla-hours: it must be above 0."
        raise BadUsage("bad-usage", message, "Give a number of hours, or leave it out for the type's default.")
    return hours if hours % 1 else int(hours)


def is_open(escalation: Escalation) -> bool:
    return escalation["status"] == "open"


def require_found(escalation: Escalation | None, name: str) -> Escalation:
    if escalation is None:
        raise Refusal("escalation-not-found", f"There is no escalation {name}.", command("escalation:list"))
    return escalation


def file(existing: Escalation | None, filed: Filed) -> list[Payload]:
    if existing:
        message = f"There is already an escalation {filed.escalation}."
        raise BadUsage("escalation-exists", message, "Choose another --id.")
    return [filed]


def resolve(escalation: Escalation, resolved: Resolved) -> list[Payload]:
    if resolved.decision not in DECISIONS:
        raise BadUsage("bad-usage", f"{resolved.decision} is not a decision.", f"Use one of {', '.join(DECISIONS)}.")
    if not is_open(escalation):
        message = f"{escalation['id']} is already resolved."
        raise BadUsage("escalation-resolved", message, command("escalation:list", "--open"))
    return [resolved]


def approve_in_batch(escalation: Escalation, note: str | None, *, include_dangerous: bool) -> list[Payload]:
    resolve_alone = command("escalation:resolve", escalation["id"], "--decision", "DECISION")
    if escalation["type"] not in _BATCH_DECISIONS:
        raise BadUsage("not-in-bulk", f"A {escalation['type']} needs its own decision.", resolve_alone)
    if escalation["dangerous"] and not include_dangerous:
        raise BadUsage("dangerous", "It is marked dangerous.", resolve_alone)
    return resolve(escalation, Resolved(_BATCH_DECISIONS[escalation["type"]], note))


def _evolve(escalation: Escalation | None, payload: Payload, event: Event) -> Escalation | None:
    at = timestamp(event.at)
    match payload:
        case Adopted():
            return cast(Escalation, dict(payload.state))
        case Filed():
            return _opened(payload, at)
        case Resolved() if escalation:
            resolution = Resolution(
                decision=payload.decision,
                resolvedAt=at,
                resolvedBy=event.actor,
                note=payload.note,
                answer=payload.answer,
            )
            return {**escalation, "status": "resolved", "resolution": resolution}
    return escalation


def _opened(filed: Filed, at: str) -> Escalation:
    return Escalation(
        schemaVersion=1,
        id=filed.escalation,
        agentId=filed.agent,
        type=filed.type,
        title=filed.title,
        body=filed.body,
        contextRefs=filed.context,
        createdAt=at,
        slaHours=filed.sla_hours,
        status="open",
        dangerous=filed.dangerous,
        resolution=None,
    )


ESCALATION = Subject([Filed, Resolved, Adopted], _evolve)
