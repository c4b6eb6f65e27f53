"""Queries on the snapshots of local streams, whose rows `local_state.py` makes.

They are kept apart from it because the hook asks them on every call, and must not load the code that folds a stream.
A `prefix` is a stream's name up to one of its slashes, such as `grant/INSTANCE`.
"""

import json
from sqlite3 import Connection
from typing import Any


def of(db: Connection, stream: str | None) -> Any:
    return _one(db, "SELECT state FROM snapshots WHERE stream = ?", stream)


def last_under(db: Connection, prefix: str) -> Any:
    query = "SELECT state FROM snapshots WHERE stream > ? AND stream < ? ORDER BY stream DESC LIMIT 1"
    return _one(db, query, *_bounds(prefix))


def last_with_key(db: Connection, prefix: str, key: str) -> Any:
    query = "SELECT max(stream) FROM snapshots WHERE key = ? AND stream > ? AND stream < ?"
    [(stream,)] = db.execute(query, (key, *_bounds(prefix)))
    return of(db, stream)


def last_of_each_key(db: Connection, prefix: str) -> list[Any]:
    """The last state for each key that starts with the prefix, in the order that those streams began."""
    query = """
        SELECT state FROM (SELECT state, max(stream) AS last FROM snapshots WHERE key > ? AND key < ? GROUP BY key)
        ORDER BY (SELECT min(position) FROM events WHERE stream = last)
    """
    return [json.loads(state) for (state,) in db.execute(query, _bounds(prefix))]


def all_under(db: Connection, prefix: str) -> list[Any]:
    query = "SELECT state FROM snapshots WHERE stream > ? AND stream < ? ORDER BY stream"
    return [json.loads(state) for (state,) in db.execute(query, _bounds(prefix))]


def _one(db: Connection, query: str, *parameters: str | None) -> Any:
    row = db.execute(query, parameters).fetchone()
    return json.loads(row[0]) if row else None


def _bounds(prefix: str) -> tuple[str, str]:
    """Every name under the prefix sorts between these two, because `0` is the character after `/`."""
    return f"{prefix}/", f"{prefix}0"
