"""The ordered plan of a checkout: the next few units of work, and nothing after them."""

from xledger.ledger.adopted_file import FileAdopted
from xledger.ledger.errors import GateRefusal, Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject

KINDS = ("pr", "issue", "story", "task", "phase", "checklist", "review")

_ASK = f"Ask the operator what comes next. To use the queue instead: {command('plan-sequence:clear')}"


@payload
class Set(Payload):
    """`sequence` has the shape of Directive's file. Each one starts a stream of its own."""

    TYPE = "sequence.set"

    sequence: Object


class Advanced(Payload):
    TYPE = "sequence.advanced"


class Cleared(Payload):
    TYPE = "sequence.cleared"


class Adopted(FileAdopted):
    TYPE = "sequence.adopted"


def active(sequence: Object | None) -> Object | None:
    return None if sequence is None or "cleared" in sequence else sequence


def require_set(sequence: Object | None) -> Object:
    if found := active(sequence):
        return found
    raise Refusal("missing", "There is no ordered plan.", command("plan-sequence:set", "--file", "FILE"))


def current(sequence: Object) -> Object:
    if sequence["exhausted"]:
        raise GateRefusal("exhausted", f"The ordered plan {sequence['sequence_id']} is exhausted.", _ASK)
    return dict(sequence["entries"][sequence["current_index"]])


def require_open(entry: Object, ended: dict[str, str]) -> None:
    """`ended` gives the status of the entry's scopes, if all of them have ended."""
    for name, status in ended.items() if entry["status"] == "pending" else ():
        message = f"The ordered plan is at {entry['id']}, but {name} is {status}."
        raise GateRefusal("terminal-lifecycle", message, "Ask the operator whether to advance the plan or change it.")


def verify(entry: Object, kind: str, target: str) -> None:
    if entry["kind"] != kind:
        raise GateRefusal(
            "kind-mismatch", f"The ordered plan is at the {entry['kind']} {entry['id']}, not a {kind}.", _ASK
        )
    if _plain(target) not in (_plain(entry[key]) for key in ("id", "issue", "title") if entry.get(key)):
        raise GateRefusal("mismatch", f"The ordered plan is at {entry['id']}, not {target}.", _ASK)


def start(sequence: Object) -> Set:
    """At its first entry that is still to do."""
    entries = sequence["entries"]
    due = [each for each in range(sequence["current_index"], len(entries)) if entries[each]["status"] == "pending"]
    return Set(
        sequence | {"current_index": min(due, default=len(entries) - 1), "exhausted": sequence["exhausted"] or not due}
    )


def advance(sequence: Object) -> list[Payload]:
    return [] if sequence["exhausted"] else [Advanced()]


def _plain(value: object) -> str:
    return str(value).strip().removeprefix("#").casefold()


def _evolve(sequence: Object | None, payload: Payload, event: Event) -> Object | None:
    at = f"{event.at[:23]}Z"
    match payload:
        case Adopted():
            return dict(payload.state)
        case Set():
            return payload.sequence | {"created_at": at, "updated_at": at}
        case Advanced() if sequence:
            index, entries = sequence["current_index"], list(sequence["entries"])
            entries[index] = entries[index] | ({"status": "completed"} if entries[index]["status"] == "pending" else {})
            later = [each for each in range(index + 1, len(entries)) if entries[each]["status"] == "pending"]
            position = {"current_index": min(later, default=len(entries) - 1), "exhausted": not later}
            return sequence | {"entries": entries, **position, "updated_at": at}
    return {"cleared": at} if isinstance(payload, Cleared) else sequence


SEQUENCE = Subject([Set, Advanced, Cleared, Adopted], _evolve)
