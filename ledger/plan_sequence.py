"""The ordered plan of a checkout: the next few units of work, and nothing after them."""

from typing import NotRequired, TypedDict, cast, final

from xledger.ledger.adopted_file import FileAdopted
from xledger.ledger.errors import GateRefusal, Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import ENDED, progress
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject

KINDS = ("pr", "issue", "story", "task", "phase", "checklist", "review")

_ASK_THE_OPERATOR = f"Ask the operator what comes next. To use the queue instead: {command('plan-sequence:clear')}"


class Entry(TypedDict):
    id: str
    kind: str
    title: NotRequired[str]
    issue: NotRequired[int]
    status: str
    """`pending`, `completed` or `skipped`."""


@final
class OrderedPlan(TypedDict):
    """It has the shape of Directive's file."""

    sequence_id: str
    sequence_kind: str
    entries: list[Entry]
    current_index: int
    batching_allowed: bool
    continuation_past_final: bool
    """Whether `next` goes back to the queue once the plan is exhausted."""
    exhausted: bool
    authorized_by: str
    created_at: NotRequired[str]
    updated_at: NotRequired[str]


@final
class ClearedPlan(TypedDict):
    """Of a plan that was cleared, only the time of clearing is left."""

    cleared: str


State = OrderedPlan | ClearedPlan | None


@payload
class Set(Payload):
    """`sequence` has the shape of Directive's file. Each plan that is set starts a stream of its own."""

    TYPE = "sequence.set"

    sequence: Object


class Advanced(Payload):
    TYPE = "sequence.advanced"


class Cleared(Payload):
    TYPE = "sequence.cleared"


class Adopted(FileAdopted):
    TYPE = "sequence.adopted"


def active(state: State) -> OrderedPlan | None:
    """The plan, unless there is none or it has been cleared."""
    if state is None or "cleared" in state:
        return None
    return state


def require_set(state: State) -> OrderedPlan:
    if plan := active(state):
        return plan
    raise Refusal("missing", "There is no ordered plan.", command("plan-sequence:set", "--file", "FILE"))


def outranks_the_queue(plan: OrderedPlan) -> bool:
    """Even an exhausted plan does, and so offers nothing, unless it says that work may continue past its end."""
    return not (plan["exhausted"] and plan["continuation_past_final"])


def current(plan: OrderedPlan) -> Entry:
    if plan["exhausted"]:
        raise GateRefusal("exhausted", f"The ordered plan {plan['sequence_id']} is exhausted.", _ASK_THE_OPERATOR)
    return plan["entries"][plan["current_index"]]


def issue_of(entry: Entry) -> int | None:
    """The number of the issue that the entry stands for, if any."""
    if number := entry.get("issue"):
        return number
    digits = entry["id"].removeprefix("#")
    return int(digits) if entry["kind"] == "issue" and digits.isdecimal() else None


def require_open(entry: Entry, statuses: dict[str, str]) -> None:
    """Refuse a pending entry whose scopes have all ended. `statuses` gives the status of each by its name."""
    if entry["status"] == "pending" and statuses and all(progress(each) == ENDED for each in statuses.values()):
        name, status = next(iter(statuses.items()))
        message = f"The ordered plan is at {entry['id']}, but {name} is {status}."
        raise GateRefusal("terminal-lifecycle", message, "Ask the operator whether to advance the plan or change it.")


def verify(entry: Entry, kind: str, target: str) -> None:
    """Refuse unless `target` is the entry's id, issue or title."""
    if entry["kind"] != kind:
        message = f"The ordered plan is at the {entry['kind']} {entry['id']}, not a {kind}."
        raise GateRefusal("kind-mismatch", message, _ASK_THE_OPERATOR)
    names = (entry["id"], entry.get("issue"), entry.get("title"))
    if _comparable(target) not in (_comparable(name) for name in names if name):
        raise GateRefusal("mismatch", f"The ordered plan is at {entry['id']}, not {target}.", _ASK_THE_OPERATOR)


def start(plan: OrderedPlan, actor: str) -> Set:
    """The plan starts at its first pending entry. The actor has authorised it, unless it names someone."""
    index, none_left = _next_pending(plan["entries"], plan["current_index"])
    position = {"current_index": index, "exhausted": plan["exhausted"] or none_left}
    return Set({**plan, **position, "authorized_by": plan["authorized_by"] or actor})


def advance(plan: OrderedPlan) -> list[Payload]:
    return [] if plan["exhausted"] else [Advanced()]


def _comparable(name: object) -> str:
    return str(name).strip().removeprefix("#").casefold()


def _next_pending(entries: list[Entry], start: int) -> tuple[int, bool]:
    """The index of the first pending entry from `start` on, or else of the last entry; and whether none is pending."""
    for index in range(start, len(entries)):
        if entries[index]["status"] == "pending":
            return index, False
    return len(entries) - 1, True


def _advanced(plan: OrderedPlan, at: str) -> OrderedPlan:
    index, entries = plan["current_index"], list(plan["entries"])
    if entries[index]["status"] == "pending":
        entries[index] = {**entries[index], "status": "completed"}
    index, none_left = _next_pending(entries, index + 1)
    return {**plan, "entries": entries, "current_index": index, "exhausted": none_left, "updated_at": at}


def _evolve(state: State, payload: Payload, event: Event) -> State:
    at = f"{event.at[:23]}Z"  # cut to milliseconds
    match payload:
        case Adopted():
            return cast(OrderedPlan, dict(payload.state))
        case Set():
            return cast(OrderedPlan, payload.sequence | {"created_at": at, "updated_at": at})
        case Advanced() if plan := active(state):
            return _advanced(plan, at)
        case Cleared():
            return ClearedPlan(cleared=at)
    return state


SEQUENCE = Subject([Set, Advanced, Cleared, Adopted], _evolve)
