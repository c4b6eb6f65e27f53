"""Decisions about an issue. Each is one row of Directive's `candidates.jsonl`."""

from typing import Literal
from uuid import UUID

import orjson

from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.exact_json import Object, normal
from xledger.ledger.formats.issues import Ref
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject
from xledger.ledger.times import EPOCH, exact, instant, timestamp

Decision = Literal["accept", "reject", "defer", "needs-ac", "mark-duplicate", "reset"]

_FINAL_DECISIONS = ("accept", "reject", "mark-duplicate")


@payload
class Decided(Payload):
    """`prior` is the id of the decision that a reset takes back."""

    TYPE = "triage.decided"

    repo: str
    decision: Decision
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
    """Orders the log: first the adopted lines, as their file had them, and then the ledger's own, by time."""
    counts_from: str
    """When it was decided, but never earlier than a decision that its author had seen, whose clock may be ahead."""


Triage = tuple[Row, ...]
"""Every decision on one issue."""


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
    """No events if the decision adds nothing to the one that stands, or if there is nothing to reset."""
    standing = latest(triage)
    if payload.decision == "reset":
        return [Decided(payload.repo, "reset", payload.reason, prior=standing["decision_id"])] if standing else []
    compared = ("decision", "reason", "resume_on", "linked_to")
    is_repeat = standing and all(getattr(payload, key) in (None, standing.get(key)) for key in compared)
    return [] if is_repeat else [payload]


def awaits_decision(triage: Triage | None, *, reconsider: bool) -> bool:
    """Whether a bulk decision applies to the issue. With `reconsider`, it replaces any decision that is not final."""
    standing = latest(triage)
    return standing is None or (reconsider and standing["decision"] not in _FINAL_DECISIONS)


def require_accepted(triage: Triage | None, issue: Ref, *, strict: bool) -> None:
    """An issue that has no decision is refused only if `strict`."""
    standing = latest(triage)
    if (standing and standing["decision"] != "accept") or (strict and not standing):
        message = f"The decision on {issue} is {standing['decision'] if standing else 'missing'}, not accept."
        raise Refusal("not-accepted", message, command("triage:accept", str(issue)))


def require_other_issue(issue: Ref, original: int | None) -> None:
    """A duplicate has to name the issue that it repeats, and that cannot be itself."""
    if original in (None, issue.number):
        fix = command("triage:mark-duplicate", str(issue), "--of", "N")
        raise BadUsage("bad-usage", "Name the other issue that this one repeats, with --of.", fix)


def ending_for(closed_as: str) -> Literal["cancel", "complete"]:
    """How to end the scope of a closed issue, given GitHub's reason for the closing."""
    return "cancel" if closed_as in ("not_planned", "duplicate") else "complete"


def _evolve(triage: Triage | None, payload: Payload, event: Event) -> Triage:
    rows = triage or ()
    if isinstance(payload, LineAdopted):
        return (*rows, _adopted_row(payload, event))
    assert isinstance(payload, Decided)
    return (*rows, _decided_row(payload, event, rows))


def _adopted_row(payload: LineAdopted, event: Event) -> Row:
    fields = orjson.loads(normal(payload.text))
    counts_from = exact(instant(fields["timestamp"]) or EPOCH)
    return Row(fields, payload.text, f"0 {payload.number:012d} {event.id}", counts_from)


def _decided_row(payload: Decided, event: Event, earlier: Triage) -> Row:
    fields = {
        "decision_id": str(UUID(event.id[:32], version=4)),
        "timestamp": timestamp(event.at),
        "issue_number": issue_of(event.stream).number,
        "actor": event.actor,
        "prior_decision_id": payload.prior,
        **vars(payload),
    }
    fields = {key: value for key, value in sorted(fields.items()) if value is not None and key != "prior"}
    counts_from = max([f"{event.at[:19]}.000000Z", *(each.counts_from for each in earlier)])
    line = orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE).decode()
    return Row(fields, line, f"1 {event.at} {event.version:06d} {event.stream} {event.id}", counts_from)


TRIAGE = Subject([Decided, LineAdopted], _evolve)
