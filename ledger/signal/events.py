"""Signals are single facts that change no state. Each has a stream of its own, numbered within its checkout."""

from datetime import datetime, timedelta

from xledger.ledger.adopted_file import FileAdopted
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject
from xledger.ledger.times import EPOCH, timestamp

SESSION_START = "session:start"
RITUAL_BLOCKED = "session:ritual-blocked"


@payload
class Emitted(Payload):
    """One of Directive's behavioural events. `elsewhere` is true if its line went to the file in DEFT_EVENT_LOG."""

    TYPE = "signal.emitted"

    name: str
    fields: Object
    elsewhere: bool = False


@payload
class Checked(Payload):
    """Someone asked whether an operation is allowed. `row` is the line of the audit file, without its time."""

    TYPE = "authz.checked"

    row: Object


@payload
class LoopHalted(Payload):
    """A run of the finish loop ended. `row` is the line of its progress log, without its time."""

    TYPE = "loop.halted"

    row: Object


@payload
class Refused(Payload):
    """A gate refused `act`, which is a verb or an agent's tool. `rule` is the error code."""

    TYPE = "gate.refused"

    rule: str
    act: str


class LineAdopted(FileAdopted):
    """One line that something else wrote to a log. Its state is empty if the line is not a JSON object."""

    TYPE = "signal.adopted"


def _evolve(state: Object | None, payload: Payload, event: Event) -> Object | None:
    at = timestamp(event.at)
    match payload:
        case LineAdopted():
            return dict(payload.state)
        case Emitted():
            milliseconds = (datetime.fromisoformat(event.at) - EPOCH) // timedelta(milliseconds=1)
            line_id = f"{milliseconds}000000-{event.id[:8]}"
            return {"detected_at": at, "event": payload.name, "id": line_id, "payload": payload.fields}
        case Checked() | LoopHalted():
            return {"schemaVersion": 1, "ts": at, **payload.row}
        case Refused():
            return {"rule": payload.rule, "act": payload.act}
    return state


SIGNAL = Subject([Emitted, Checked, LoopHalted, Refused, LineAdopted], _evolve)
