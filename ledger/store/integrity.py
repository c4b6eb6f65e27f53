"""Checking that the log is as it was written."""

from sqlite3 import Connection
from typing import NamedTuple

import orjson

from ledger.store.event import digest
from ledger.store.log import link

TRIGGERS = ("events_no_update", "events_no_delete", "events_no_replace")

_COPIED = ("stream", "type", "at", "actor", "session", "command")
_ROWS = f"""
    SELECT position, id, chain, CAST(envelope AS BLOB), CAST(data AS BLOB), {", ".join(_COPIED)}
    FROM events ORDER BY position
"""


class Fault(NamedTuple):
    position: int
    event: str
    cause: str


def first_fault(db: Connection) -> Fault | None:
    """Rehash every row. Nothing after the first bad one can be trusted, so the search stops there."""
    chain = ""
    for expected, (position, event_id, stored, envelope, data, *copied) in enumerate(db.execute(_ROWS), 1):
        chain = link(chain, str(event_id))
        if position != expected:
            return Fault(position, event_id, f"the row before it, at position {expected}, is missing")
        if cause := _alteration(event_id, envelope, data, copied):
            return Fault(position, event_id, cause)
        if stored != chain:
            return Fault(position, event_id, "the running hash breaks here: a row was added, removed or moved")
    return None


def missing_triggers(db: Connection) -> list[str]:
    present = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")}
    return [name for name in TRIGGERS if name not in present]


def _alteration(event_id: str, envelope: bytes, data: bytes | None, copied: list[object]) -> str | None:
    if digest(envelope) != event_id:
        return "its envelope does not hash to its id"
    try:
        fields = orjson.loads(envelope)
        promised, originals = fields["payload"], [fields[column] for column in _COPIED]
    except (ValueError, LookupError, TypeError):
        return "its envelope is malformed"
    if data is None or digest(data) != promised:
        return "its payload does not match the hash in its envelope"
    if copied != originals:
        return "its columns differ from its envelope"
    return None
