"""Steers: what a parent tells a worker that is already running."""

from datetime import datetime, timedelta

from xledger.ledger.formats.exact_json import Object, text_of
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject
from xledger.ledger.times import instant, timestamp

SCHEMA, ACK_SCHEMA = "deft.subagent.steer.v1", "deft.subagent.steer-ack.v1"
KINDS = ("constraint", "correction", "halt", "note")
BY_PARENT, BY_LEASE_OWNER = "dispatching-parent", "occupancy-owner"
LONGEST_TEXT = 2000
LASTS = timedelta(hours=1)


@payload
class Sent(Payload):
    TYPE = "steer.sent"

    agent: str
    steer: str
    expires_at: str
    writer_kind: str
    writer: str
    kind: str
    text: str


@payload
class Read(Payload):
    """The hook has put the steer to the worker, or the worker has written that it read it."""

    TYPE = "steer.read"

    steer: str


def is_live(steer: Object, now: datetime) -> bool:
    """One whose expiry cannot be read is not dropped."""
    return (instant(steer.get("expires_at")) or now) >= now


def in_words(steer: Object) -> str:
    """Each line of its text is marked, so that none can pass for xledger's own advice."""
    heading = f"A {text_of(steer.get('kind')) or 'note'} from {text_of(steer.get('writer_id')) or 'your parent'}:"
    return "\n".join([heading, *(f"> {line}" for line in text_of(steer.get("text"))[:LONGEST_TEXT].splitlines())])


def _evolve(unread: tuple[Object, ...] | None, payload: Payload, event: Event) -> tuple[Object, ...]:
    """The state is the unread steers, oldest first, each in the shape of Directive's file."""
    if isinstance(payload, Sent):
        sent = {"schema": SCHEMA, "agent_id": payload.agent, "steer_id": payload.steer}
        sent |= {"written_at": timestamp(event.at), "expires_at": payload.expires_at}
        sent |= {"writer_kind": payload.writer_kind, "writer_id": payload.writer}
        return (*(unread or ()), sent | {"kind": payload.kind, "text": payload.text})
    return tuple(each for each in unread or () if not (isinstance(payload, Read) and each["steer_id"] == payload.steer))


STEER = Subject([Sent, Read], _evolve)
