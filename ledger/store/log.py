"""The `events` table: append and read."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice, starmap
from operator import attrgetter
from sqlite3 import Connection

from xledger.ledger import fast_json
from xledger.ledger.digest import digest
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store import database
from xledger.ledger.store.event import REDACTED, Event, unseal

SHELVED_ROWS = "shelved"
"""The key of a cached entry that holds text from payloads, and so must not outlive a redaction."""

_AT_A_TIME = 1000
_SELECT = "SELECT id, CAST(envelope AS BLOB), CAST(data AS BLOB) FROM events"
_INSERT = """
    INSERT INTO events (position, id, stream, type, at, actor, session, command, envelope, data, chain)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, CAST(? AS TEXT), CAST(? AS TEXT), ?)
"""


def link(chain: str, event_id: str) -> str:
    """The running hash after one more row. It starts from the empty string."""
    return digest((chain + event_id).encode())


def append(db: Connection, events: Iterable[Event]) -> list[Event]:
    """Add the events that the log lacks, parents first, and return them. A redaction takes effect here."""
    last = db.execute("SELECT position, chain FROM events ORDER BY position DESC LIMIT 1").fetchone()
    position, chain = last or (0, "")
    added, remaining = list[Event](), iter(events)
    while some := list(islice(remaining, _AT_A_TIME)):
        known, rows = held(db, [event.id for event in some]), []
        for event in some:
            if event.id not in known:
                known.add(event.id)
                position, chain = position + 1, link(chain, event.id)
                copied = event.stream, event.type, event.at, event.actor, event.session, event.command
                rows.append((position, event.id, *copied, event.envelope, event.data, chain))
                added.append(event)
        db.executemany(_INSERT, rows)
    for event in added:
        if event.type == REDACTED:
            _blank(db, event)
    return added


def held(db: Connection, ids: Sequence[str]) -> set[str]:
    """Those of the ids that the log has."""
    query = "SELECT id FROM events WHERE id IN (SELECT value FROM json_each(?))"
    return {each for (each,) in db.execute(query, (fast_json.dumps(ids).decode(),))}


def _blank(db: Connection, redaction: Event) -> None:
    blanked = "UPDATE events SET data = NULL WHERE id = ? AND stream = ? AND data NOT NULL"
    if db.execute(blanked, (target_of(redaction), redaction.stream)).rowcount:
        db.execute("DELETE FROM memos WHERE key = ?", (SHELVED_ROWS,))
        database.note_scrub_due(db)


def target_of(redaction: Event) -> str:
    return str(fast_json.loads(redaction.data or b"{}").get("event"))


def has(db: Connection, event_id: str) -> bool:
    return db.execute("SELECT 1 FROM events WHERE id = ?", (event_id,)).fetchone() is not None


def last_position(db: Connection, stream: str) -> int | None:
    """The position of the stream's newest row, which rises with each new event. None if the stream has no events."""
    position: int | None = db.execute("SELECT max(position) FROM events WHERE stream = ?", (stream,)).fetchone()[0]
    return position


def has_stream(db: Connection, stream: str) -> bool:
    return db.execute("SELECT 1 FROM events WHERE stream = ?", (stream,)).fetchone() is not None


def sealed(db: Connection, event_id: str) -> tuple[str, bytes, bytes | None] | None:
    return db.execute(f"{_SELECT} WHERE id = ?", (event_id,)).fetchone()  # type: ignore[no-any-return]


def count(db: Connection) -> int:
    return int(db.execute("SELECT coalesce(max(position), 0) FROM events").fetchone()[0])


def chain_at(db: Connection, position: int) -> str:
    """The running hash after this row. It is empty if there is no such row."""
    row = db.execute("SELECT chain FROM events WHERE position = ?", (position,)).fetchone()
    return str(row[0]) if row else ""


def first_time(db: Connection) -> str | None:
    """When the project began. A brief with no date at all is adopted at the epoch, which says nothing of that."""
    found: str | None = db.execute("SELECT min(at) FROM events WHERE at > '1970-01-02'").fetchone()[0]
    return found


def select(db: Connection, clause: str, *values: object) -> Iterator[Event]:
    return starmap(unseal, db.execute(f"{_SELECT} {clause}", values))


def of_stream(db: Connection, stream: str) -> list[Event]:
    return list(select(db, "WHERE stream = ?", stream))


def of_command(db: Connection, command: str) -> list[Event]:
    return list(select(db, "WHERE command = ? ORDER BY position", command))


def with_prefix(db: Connection, prefix: str) -> list[Event]:
    """Up to ten of the events whose ids start with `prefix`."""
    return list(select(db, "WHERE id >= ? AND id < ? LIMIT 10", prefix, prefix + "g"))


class Filter(NamedTuple):
    """An event must meet every condition that is set. A type may hold wildcards."""

    streams: Sequence[str] = ()
    types: Sequence[str] = ()
    actors: Sequence[str] = ()
    sessions: Sequence[str] = ()
    since: str | None = None
    until: str | None = None
    positions: tuple[int, int] | None = None
    """A range of the log: after the first position, up to and including the second."""


def matching(db: Connection, wanted: Filter, last: int | None = None) -> Iterator[Event]:
    """The events that meet the filter, or the `last` few, by time. The order never depends on how they arrived."""
    tests = ("stream = ?", "type GLOB ?", "actor = ?", "session = ?", "at >= ?", "at <= ?")
    choices = (*wanted[:4], *([bound] if bound else [] for bound in (wanted.since, wanted.until)))
    conditions = [f"({' OR '.join([test] * len(each))})" for test, each in zip(tests, choices, strict=True) if each]
    conditions += ["position > {:d} AND position <= {:d}".format(*wanted.positions)] if wanted.positions else []
    where, values = f"WHERE {' AND '.join(conditions) or 'true'}", [value for each in choices for value in each]
    order = ("at", "stream", "json_extract(envelope, '$.version')", "id")
    if last is None:
        return select(db, f"{where} ORDER BY {', '.join(order)}", *values)
    return reversed(list(select(db, f"{where} ORDER BY {' DESC, '.join(order)} DESC LIMIT ?", *values, last)))


def count_of_types(db: Connection, types: Sequence[str]) -> int:
    query = f"SELECT count(*) FROM events WHERE type IN ({', '.join('?' * len(types))})"
    return int(db.execute(query, types).fetchone()[0])


def by_stream(db: Connection, names: Iterable[str] | None = None) -> Iterator[tuple[str, list[Event]]]:
    """These streams or the whole log, holding one stream in memory at a time."""
    if names is None:
        found = select(db, "ORDER BY stream")
    else:
        listed = fast_json.dumps(list(names)).decode()
        found = select(db, "WHERE stream IN (SELECT value FROM json_each(?)) ORDER BY stream", listed)
    for stream, events in groupby(found, key=attrgetter("stream")):
        yield stream, list(events)


def streams(db: Connection) -> list[str]:
    return [stream for (stream,) in db.execute("SELECT DISTINCT stream FROM events")]


def host_sessions(db: Connection) -> list[str]:
    return [each for (each,) in db.execute("SELECT DISTINCT session FROM events WHERE session GLOB 'host:*'")]


def streams_between(db: Connection, first: str, last: str) -> list[str]:
    query = "SELECT DISTINCT stream FROM events WHERE stream BETWEEN ? AND ? ORDER BY stream"
    return [stream for (stream,) in db.execute(query, (first, last))]


def scope_streams_with(db: Connection, part: str) -> list[str]:
    query = "SELECT DISTINCT stream FROM events WHERE instr(stream, '/') = 0 AND instr(lower(stream), lower(?))"
    return [name for (name,) in db.execute(query, (part,))]


def streams_under(db: Connection, prefix: str) -> list[str]:
    return streams_between(db, f"{prefix}/", f"{prefix}/\U0010ffff")


def of_types_under(db: Connection, prefix: str, types: Sequence[str]) -> Iterator[Event]:
    """The latest in the log first."""
    clause = f"WHERE stream > ? AND stream < ? AND type IN ({', '.join('?' * len(types))}) ORDER BY position DESC"
    return select(db, clause, f"{prefix}/", f"{prefix}0", *types)


def last_stream_under(db: Connection, prefix: str) -> str | None:
    query = "SELECT max(stream) FROM events WHERE stream > ? AND stream < ?"
    [(stream,)] = db.execute(query, (f"{prefix}/", f"{prefix}0"))
    return str(stream) if stream else None


def changes_after(db: Connection, position: int) -> dict[str, str]:
    """The streams that have events after this position, each with the earliest time among those."""
    found: dict[str, str] = {}
    for stream, at in db.execute("SELECT stream, at FROM events WHERE position > ?", (position,)):
        found[stream] = min(at, found.get(stream, at))
    return found


def streams_with_history(db: Connection) -> list[str]:
    """All but the scopes to which nothing has happened since they were adopted."""
    query = """
        SELECT stream FROM (SELECT stream, count(*) AS length, min(position) AS first FROM events GROUP BY stream)
        WHERE length > 1 OR (SELECT type FROM events WHERE position = first) != 'scope.adopted'
    """
    return [stream for (stream,) in db.execute(query)]


def streams_activated_by(db: Connection, who: str) -> list[str]:
    query = "SELECT DISTINCT stream FROM events WHERE type = 'scope.activated' AND ? IN (actor, session)"
    return [stream for (stream,) in db.execute(query, (who,))]


def streams_after(db: Connection, at: str, *, or_at: bool = False) -> list[str]:
    """Those with an event after that time. `DISTINCT` would have SQLite read every stream, and not only the times."""
    found = db.execute(f"SELECT stream FROM events WHERE at {'>=' if or_at else '>'} ?", (at,))
    return sorted({stream for (stream,) in found})
