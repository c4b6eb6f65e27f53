"""The events of a scope's token stream. Only the hashes of tokens are stored."""

from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject


@payload
class Offered(Payload):
    """`anchor` is where the scope's stream stood. It replaces any earlier token."""

    TYPE = "token.offered"

    token_hash: str
    anchor: list[str]
    to: str | None = None
    forced: bool = False


@payload
class Claimed(Payload):
    """The claim token is spent, and this is the writer token's hash."""

    TYPE = "token.claimed"

    token_hash: str


class Handoff(NamedTuple):
    offer: Offered
    writer_hash: str | None = None
    writer: str | None = None


def _evolve(handoff: Handoff | None, payload: Payload, event: Event) -> Handoff | None:
    if isinstance(payload, Claimed):
        return handoff and Handoff(handoff.offer, payload.token_hash, event.actor)
    return Handoff(payload) if isinstance(payload, Offered) else handoff


TOKEN = Subject([Offered, Claimed], _evolve)
