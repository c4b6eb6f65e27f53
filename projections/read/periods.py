"""The stretches of time that a scope spent in each status."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from sqlite3 import Connection

from xledger.ledger.formats.paths import FOLDER_OF, FOLDERS
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Heads
from xledger.ledger.store.stream import Stream, heads_after


class Period(NamedTuple):
    status: str
    start: str
    end: str | None
    """None while the scope still has this status."""


def periods(stream: Stream[Scope]) -> list[Period]:
    """A clock that ran backwards gives an empty period, never a negative one."""
    found: list[Period] = []
    heads: Heads = ()
    status, changed_at = None, ""
    for event in stream:
        heads = heads_after(heads, event)
        scope = stream.at(heads)
        new_status = scope.status if scope else None
        if new_status == status:
            continue
        changed_at = max(event.at, changed_at)
        if status is not None:
            found[-1] = found[-1]._replace(end=changed_at)
        if new_status is not None:
            found.append(Period(new_status, changed_at, None))
        status = new_status
    return found


def last_start(db: Connection) -> str | None:
    """When any scope last got a new status."""
    found: str | None = db.execute("SELECT max(started_at) FROM periods").fetchone()[0]
    return found


def folder_counts(db: Connection, moments: Sequence[str]) -> dict[str, list[int]]:
    """How many scopes each folder held at each of the moments, which must be in order."""
    # The one extra slot takes the periods that have not ended, and is left out of the result.
    changes = {folder: [0] * (len(moments) + 1) for folder in FOLDERS}
    for status, start, end in db.execute("SELECT status, started_at, ended_at FROM periods"):
        changes[FOLDER_OF[status]][bisect_left(moments, start)] += 1
        changes[FOLDER_OF[status]][bisect_left(moments, end) if end else -1] -= 1
    return {folder: list(accumulate(each[:-1])) for folder, each in changes.items()}
