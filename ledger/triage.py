"""Decisions about an issue. Each is one row of Directive's `candidates.jsonl`."""

from typing import Literal, NamedTuple
from uuid import UUID

import orjson

from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object, normal
from xledger.ledger.formats.issues import Ref
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject
from xledger.ledger.times import EPOCH, exact, instant, timestamp

TERMINAL = ("accept", "reject", "mark-duplicate")


@payload
class Decided(Payload):
    """`prior` is the id of the decision that a reset takes back."""

    TYPE = "triage.decided"

    repo: str
    decision: Literal["accept", "reject", "defer", "needs-ac", "mark-duplicate", "reset"]
    reason: str | None = None
    resume_on: str | None = None
    linked_to: int | None = None
    prior: str | None = None


@payload
class LineAdopted(Payload):
    """A line that something else wrote, and its number in that file."""

    TYPE = "triage.adopted"

    text: str
    number: int

    def validate(self, stream: str) -> None:
        from xledger.ledger.formats.deft_files import read

        read("candidate", self.text)


class Row(NamedTuple):
    fields: Object
    line: str
    sort_key: str
    counts_from: str
    """When it was decided, but never before a decision that its author had seen."""


Triage = tuple[Row, ...]


def stream_of(issue: Ref) -> str:
    return f"triage/{issue.repo.replace('/', '+')}+{issue.number}"


def issue_of(stream: str) -> Ref:
    owner, name, number = stream.removeprefix("triage/").split("+")
    return Ref(f"{owner}/{name}", int(number))


def latest(triage: Triage | None) -> Object | None:
    """The decision that stands. After a reset there is none."""
    row = max(reversed(triage or ()), key=lambda each: each.counts_from, default=None)
    return row.fields if row and row.fields["decision"] != "reset" else None


def decide(triage: Triage | None, payload: Decided) -> list[Payload]:
    standing = latest(triage)
    if payload.decision == "reset":
        return [Decided(payload.repo, "reset", payload.reason, prior=standing["decision_id"])] if standing else []
    said = ("decision", "reason", "resume_on", "linked_to")
    is_repeat = standing and all(getattr(payload, key) in (None, standing.get(key)) for key in said)
    return [] if is_repeat else [payload]


def require_accepted(triage: Triage | None, issue: Ref, *, strict: bool) -> None:
    standing = latest(triage)
    if (standing and standing["decision"] != "accept") or (strict and not standing):
        message = f"The decision on {issue} is {standing['decision'] if standing else 'missing'}, not accept."
        raise Refusal("not-accepted", message, command("triage:accept", str(issue)))


def _evolve(triage: Triage | None, payload: Payload, event: Event) -> Triage:
    rows = triage or ()
    if isinstance(payload, LineAdopted):
        fields = orjson.loads(normal(payload.text))
        stamp = exact(instant(fields["timestamp"]) or EPOCH)
        return (*rows, Row(fields, payload.text, f"0 {payload.number:012d} {event.id}", stamp))
    assert isinstance(payload, Decided)
    fields = {
        "decision_id": str(UUID(event.id[:32], version=4)),
        "timestamp": timestamp(event.at),
        "issue_number": issue_of(event.stream).number,
        "actor": event.actor,
        "prior_decision_id": payload.prior,
        **vars(payload),
    }
    fields = {key: value for key, value in sorted(fields.items()) if value is not None and key != "prior"}
    at = max([f"{event.at[:19]}.000000Z", *(each.counts_from for each in rows)])
    line = orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE).decode()
    return (*rows, Row(fields, line, f"1 {event.at} {event.version:06d} {event.stream} {event.id}", at))


TRIAGE = Subject([Decided, LineAdopted], _evolve)
