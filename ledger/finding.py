"""What identifies a finding of the audit, and the event by which a person closes one."""

import orjson

from xledger.ledger.digest import digest
from xledger.ledger.errors import command
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject

ID_LENGTH = 16


@payload
class Acknowledged(Payload):
    """A person has seen the finding, and accepts it. `about` is the stream that it was found in."""

    TYPE = "finding.acknowledged"

    kind: str
    about: str
    reason: str
    signature: str | None = None


class Acknowledgement(NamedTuple):
    event: Event
    reason: str


def finding_id(kind: str, event: Event, detail: str = "") -> str:
    """`detail` tells apart the findings of one kind on one event.

    It is made from what the event says, and not from its id, so a hand edit's finding is the same once it is recorded.
    """
    said = orjson.loads(event.envelope)["payload"]
    return digest(orjson.dumps([kind, event.stream, event.parents, said, detail]))[:ID_LENGTH]


def to_acknowledge(finding: str, *flags: str) -> str:
    """The command with which a person closes it."""
    return command("ledger:acknowledge", finding, "--reason", "REASON", *flags, "--confirm")


def stream_of(finding: str) -> str:
    return f"finding/{finding}"


def _evolve(state: tuple[Acknowledgement, ...] | None, payload: Payload, event: Event) -> tuple[Acknowledgement, ...]:
    earlier = state or ()
    return (*earlier, Acknowledgement(event, payload.reason)) if isinstance(payload, Acknowledged) else earlier


FINDING = Subject([Acknowledged], _evolve)
