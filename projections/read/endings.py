"""The read table of the events that ended each scope. A scope has several if two branches ended it in the same way."""

from collections.abc import Iterable
from sqlite3 import Connection

import orjson

from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import endings
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.stream import Stream
from xledger.projections.tables import Row


class Ending(NamedTuple):
    stream: str
    path: str
    """Of the ended brief."""
    file: str | None
    """The name of an event file that can hold the ending. None if the work had ended before it was adopted."""


def rows(stream: Stream[Scope]) -> list[Row]:
    return list(endings.records(stream))


def of_scopes(db: Connection, names: Iterable[str]) -> list[Ending]:
    query = """
        SELECT endings.stream, path, name FROM endings
        LEFT JOIN events ON events.id = event LEFT JOIN event_files USING (position)
        WHERE endings.stream IN (SELECT value FROM json_each(?))
    """
    return list(map(Ending._make, db.execute(query, (orjson.dumps(list(names)).decode(),))))


def completed(db: Connection, among: Iterable[str] | None) -> list[str]:
    """Those of the scopes, or of all, that were completed under the ledger."""
    query = (
        "SELECT DISTINCT stream FROM scopes JOIN endings USING (stream) WHERE status = 'completed' AND event NOT NULL"
    )
    if among is None:
        return [name for (name,) in db.execute(query)]
    listed = orjson.dumps(list(among)).decode()
    return [name for (name,) in db.execute(f"{query} AND stream IN (SELECT value FROM json_each(?))", (listed,))]
