"""Single facts that change no state. Each is a stream of its own, numbered in the order of its checkout."""

from datetime import datetime, timedelta

from ledger.formats.exact_json import Object
from ledger.instants import EPOCH, timestamp
from ledger.local import FileAdopted
from ledger.store.event import Event, Payload, payload
from ledger.store.stream import Subject

SESSION_START = "session:start"
RITUAL_BLOCKED = "session:ritual-blocked"


@payload
class Emitted(Payload):
    """One of Directive's behavioural events. `elsewhere` says that DEFT_EVENT_LOG took its line."""

    TYPE = "signal.emitted"

    name: str
    fields: Object
    elsewhere: bool = False


@payload
class Checked(Payload):
    """Someone asked for authority. `row` is the line of the audit file, less its time."""

    TYPE = "authz.checked"

    row: Object


@payload
class Refused(Payload):
    """A gate said no to `act`, which is a verb or an agent's tool."""

    TYPE = "gate.refused"

    rule: str
    act: str


class LineAdopted(FileAdopted):
    """One line of a log. Its state is empty if it is not a JSON object."""

    TYPE = "signal.adopted"


def _evolve(state: Object | None, what: Payload, event: Event) -> Object | None:
    at = timestamp(event.at)
    match what:
        case LineAdopted():
            return dict(what.state)
        case Emitted():
            milliseconds = (datetime.fromisoformat(event.at) - EPOCH) // timedelta(milliseconds=1)
            line_id = f"{milliseconds}000000-{event.id[:8]}"
            return {"detected_at": at, "event": what.name, "id": line_id, "payload": what.fields}
        case Checked():
            return {"schemaVersion": 1, "ts": at, **what.row}
        case Refused():
            return {"rule": what.rule, "act": what.act}
    return state


SIGNAL = Subject([Emitted, Checked, Refused, LineAdopted], _evolve)
