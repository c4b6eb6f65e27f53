"""What is read from review streams: the last verdict, how long each phase took, and the deferred findings."""

import json
from sqlite3 import Connection

from xledger.ledger.digest import digest
from xledger.ledger.named_tuple import NamedTuple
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
    review = stream.state
    failed_at = review.reviewed.at if review.reviewed and review.has_failed else None
    found = json.dumps(review.latest.blocking_items if review.latest and failed_at else [])
    latest = (max(event.at for event in stream), failed_at, review.failures, found)
    return {"reviews": [latest], "findings": list(review.findings), "costs": list(costs)}


def open_findings(db: Connection) -> list[Deferred]:
    found = db.execute("SELECT substr(stream, 8), domain, text, id FROM findings ORDER BY domain, stream, text")
    return [
        Deferred(digest(f"{scope} {key}".encode())[:8], scope, domain, text, key) for scope, domain, text, key in found
    ]
