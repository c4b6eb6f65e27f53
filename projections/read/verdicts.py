"""Queries on table `reviews`. They are apart from `reviews.py`, which fills it, since that loads the review events."""

import json
from sqlite3 import Connection

from xledger.ledger.named_tuple import NamedTuple


class Failed(NamedTuple):
    """The latest review of a scope, where that failed."""

    at: str
    failures: int
    """How many have failed in a row."""
    findings: list[str]


def failed(db: Connection) -> dict[str, Failed]:
    """By the scope's first name."""
    query = "SELECT substr(stream, 8), failed_at, failures, findings FROM reviews WHERE failed_at > ''"
    return {name: Failed(at, failures, json.loads(found)) for name, at, failures, found in db.execute(query)}


def worked_at(db: Connection, first_name: str) -> str:
    """When the scope was last built, tested or reviewed. Empty if never."""
    row = db.execute("SELECT worked_at FROM reviews WHERE stream = ?", (f"review/{first_name}",)).fetchone()
    return str(row[0]) if row else ""
