"""Checking that the log is as it was written."""

from hashlib import sha256
from operator import itemgetter
from sqlite3 import Connection

import orjson

from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store import log
from xledger.ledger.store.event import REDACTED

TRIGGERS = ("events_no_update", "events_no_delete", "events_no_replace")

_ROWS = """
    SELECT position, id, chain, CAST(envelope AS BLOB), CAST(data AS BLOB), stream, type, at, actor, session, command
    FROM events WHERE position > ? ORDER BY position
"""
_BEFORE_ALL = -(2**63)
"""A row that someone has added may have any position."""
_copied_fields = itemgetter("stream", "type", "at", "actor", "session", "command")
"""The fields of an envelope that also have columns of their own."""


class Fault(NamedTuple):
    position: int
    event: str
    cause: str


def first_fault(db: Connection, after: int = 0) -> Fault | None:
    """Rehash every row after that position. Nothing after the first bad one can be trusted, so it stops there."""
    chain, blanks, redacted = log.chain_at(db, after), dict[str, int](), set[str]()
    for expected, row in enumerate(db.execute(_ROWS, (after or _BEFORE_ALL,)), after + 1):
        position, event_id, stored, envelope, data, stream, kind, at, actor, session, command = row
        chain = sha256(f"{chain}{event_id}".encode()).hexdigest()
        if position != expected:
            return Fault(position, event_id, f"the row before it, at position {expected}, is missing")
        if sha256(envelope).hexdigest() != event_id:
            return Fault(position, event_id, "its envelope does not hash to its id")
        try:
            fields = orjson.loads(envelope)
            if data is None:
                blanks[event_id] = position
            elif sha256(data).hexdigest() != fields["payload"]:
                return Fault(position, event_id, "its payload does not match the hash in its envelope")
            elif kind == REDACTED:
                redacted.add(orjson.loads(data)["event"])
            copied = stream, kind, at, actor, session, command
            if copied != _copied_fields(fields):
                return Fault(position, event_id, "its columns differ from its envelope")
        except (ValueError, LookupError, TypeError):
            return Fault(position, event_id, "its envelope is malformed")
        if stored != chain:
            return Fault(position, event_id, "the running hash breaks here: a row was added, removed or moved")
    unexplained = [
        fault_at(db, each, "its payload is blank, and no redaction explains it") for each in blanks.keys() - redacted
    ]
    restored = [fault_at(db, each, "it was redacted, but has its payload") for each in redacted - blanks.keys()]
    return min(unexplained + restored, default=None)


def first_misplaced(db: Connection, after: int = 0) -> Fault | None:
    """The first event that does not come after its parents.

    This finds a removed event even if whoever removed it also recomputed the running hash.
    """
    query = """
        SELECT child.position, child.id, parents.value FROM events child, json_each(child.envelope, '$.parents') parents
        LEFT JOIN events parent ON parent.id = parents.value
        WHERE child.position > ?
        AND NOT coalesce(parent.position < child.position AND parent.stream = child.stream, false)
        ORDER BY child.position LIMIT 1
    """
    row = db.execute(query, (after,)).fetchone()
    return Fault(row[0], row[1], f"its parent {row[2]} is missing, or comes after it") if row else None


def fault_at(db: Connection, event_id: str, cause: str) -> Fault:
    [(position,)] = db.execute("SELECT coalesce(min(position), 0) FROM events WHERE id = ?", (event_id,))
    return Fault(position, event_id, cause)


def missing_triggers(db: Connection) -> list[str]:
    query = (
        "SELECT name FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'events' AND instr(sql, 'RAISE(ABORT')"
    )
    present = {name for (name,) in db.execute(query)}
    return [name for name in TRIGGERS if name not in present]
