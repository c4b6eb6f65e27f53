"""The read table of the events that `ledger:shelve` has put aside."""

from sqlite3 import Connection
from typing import TYPE_CHECKING

from xledger.ledger.store.origins import Noted
from xledger.projections.tables import Rows

if TYPE_CHECKING:
    from xledger.ledger.store.stream import Stream


def rows(stream: "Stream[frozenset[str]]") -> Rows:
    return {"shelved_events": [(event_id,) for event_id in sorted(stream.state or ())]}


def shelved(db: Connection) -> list[Noted]:
    query = """
        SELECT id, events.stream, name FROM shelved_events
        CROSS JOIN events ON id = event CROSS JOIN event_files USING (position)
    """
    return list(map(Noted._make, db.execute(query)))
