"""What is read from review streams: how long each phase took, and the backlog of deferred findings."""

from sqlite3 import Connection
from typing import NamedTuple

from xledger.ledger.digest import digest
from xledger.ledger.review.events import Review
from xledger.ledger.store.stream import Stream
from xledger.projections.tables import Rows


class Deferred(NamedTuple):
    id: str
    """Unique in the project. Users name a finding by this."""
    scope: str
    domain: str
    text: str
    key: str
    """The finding's id in its scope's review stream, which is unique only there."""


def rows(stream: Stream[Review]) -> Rows:
    assert stream.state is not None
    costs = []
    for event in stream:
        payload = stream.subject.payload(event)
        if (seconds := getattr(payload, "seconds", None)) is not None:
            phase = getattr(payload, "phase", event.type.partition(".")[0])
            costs.append(("phase", event.at, phase, round(seconds * 1000)))
    return {"findings": list(stream.state.findings), "costs": list(costs)}


def open_findings(db: Connection) -> list[Deferred]:
    found = db.execute("SELECT substr(stream, 8), domain, text, id FROM findings ORDER BY domain, stream, text")
    return [
        Deferred(digest(f"{scope} {key}".encode())[:8], scope, domain, text, key) for scope, domain, text, key in found
    ]
