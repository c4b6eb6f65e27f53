"""The shelf: events that someone has put aside, so that they count only in a checkout that has their files.

The stream `shelf/NAME` lists those of the stream `NAME`. It is local, and reaches teammates through the hub.
"""

from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject


@payload
class Shelved(Payload):
    TYPE = "shelf.shelved"

    events: list[str]
    reason: str | None = None


class Unshelved(Shelved):
    TYPE = "shelf.unshelved"


def stream_of(name: str) -> str:
    return f"shelf/{name}"


def _evolve(shelved: frozenset[str] | None, payload: Payload, event: Event) -> frozenset[str]:
    assert isinstance(payload, Shelved)
    before = shelved or frozenset()
    return before.difference(payload.events) if isinstance(payload, Unshelved) else before.union(payload.events)


SHELF = Subject([Shelved, Unshelved], _evolve)
