"""The `events` table: append and read."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from sqlite3 import Connection

from ledger.store.event import Event, digest, unseal

_SELECT = "SELECT id, CAST(envelope AS BLOB), CAST(data AS BLOB) FROM events"
_INSERT = """
    INSERT INTO events (position, id, stream, type, at, actor, session, command, envelope, data, chain)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, CAST(? AS TEXT), CAST(? AS TEXT), ?)
"""


def link(chain: str, event_id: str) -> str:
    """The running hash after one more row. It starts from the empty string."""
    return digest((chain + event_id).encode())


def append(db: Connection, events: Iterable[Event]) -> list[Event]:
    """Add the events that the log lacks, parents first, and return them."""
    last = db.execute("SELECT position, chain FROM events ORDER BY position DESC LIMIT 1").fetchone()
    position, chain = last or (0, "")
    added = []
    for event in events:
        if not has(db, event.id):
            position, chain = position + 1, link(chain, event.id)
            copied = event.stream, event.type, event.at, event.actor, event.session, event.command
            db.execute(_INSERT, (position, event.id, *copied, event.envelope, event.data, chain))
            added.append(event)
    return added


def has(db: Connection, event_id: str) -> bool:
    return db.execute("SELECT 1 FROM events WHERE id = ?", (event_id,)).fetchone() is not None


def sealed(db: Connection, event_id: str) -> tuple[str, bytes, bytes | None] | None:
    return db.execute(f"{_SELECT} WHERE id = ?", (event_id,)).fetchone()  # type: ignore[no-any-return]


def count(db: Connection) -> int:
    return int(db.execute("SELECT coalesce(max(position), 0) FROM events").fetchone()[0])


def select(db: Connection, clause: str, *values: object) -> Iterator[Event]:
    return (unseal(*row) for row in db.execute(f"{_SELECT} {clause}", values))


def of_stream(db: Connection, stream: str) -> list[Event]:
    return list(select(db, "WHERE stream = ?", stream))


def of_command(db: Connection, command: str) -> list[Event]:
    return list(select(db, "WHERE command = ? ORDER BY position", command))


def with_prefix(db: Connection, prefix: str) -> list[Event]:
    """A few of the events whose ids start so."""
    return list(select(db, "WHERE id >= ? AND id < ? LIMIT 10", prefix, prefix + "g"))


def by_stream(db: Connection) -> Iterator[tuple[str, list[Event]]]:
    """The whole log, holding one stream in memory at a time."""
    for stream, events in groupby(select(db, "ORDER BY stream"), key=lambda event: event.stream):
        yield stream, list(events)


def streams_under(db: Connection, prefix: str) -> list[str]:
    query = "SELECT DISTINCT stream FROM events WHERE stream > ? AND stream < ? ORDER BY stream"
    return [stream for (stream,) in db.execute(query, (f"{prefix}/", f"{prefix}0"))]


def last_stream_under(db: Connection, prefix: str) -> str | None:
    query = "SELECT max(stream) FROM events WHERE stream > ? AND stream < ?"
    [(stream,)] = db.execute(query, (f"{prefix}/", f"{prefix}0"))
    return str(stream) if stream else None


def streams_after(db: Connection, at: str) -> list[str]:
    return [stream for (stream,) in db.execute("SELECT DISTINCT stream FROM events WHERE at > ?", (at,))]
