"""A scope's transitions, leaving out those that were undone.

A completion also has its lead time (since the scope was created) and its cycle time (since it was first activated).
"""

from datetime import datetime
from sqlite3 import Connection

from xledger.ledger.scope import events
from xledger.ledger.scope.state import Scope
from xledger.ledger.scope.undone import undone
from xledger.ledger.store.event import Event
from xledger.ledger.store.stream import Stream
from xledger.ledger.times import instant
from xledger.projections.tables import Row

KINDS = ("promoted", "activated", "completed", "failed", "cancelled")

_BY_TYPE = {f"scope.{kind}": kind for kind in KINDS}
_MAY_COUNT = {*_BY_TYPE, events.Moved.TYPE, events.Shifted.TYPE, events.Renamed.TYPE}
_BY_STATUS = {"completed": "completed", "failed": "failed", "cancelled": "cancelled"}
_BY_FOLDERS = {
    ("proposed", "pending"): "promoted",
    ("proposed", "active"): "activated",
    ("pending", "active"): "activated",
}


def rows(stream: Stream[Scope]) -> list[Row]:
    may_count = sorted([event for event in stream.events.values() if event.type in _MAY_COUNT])
    undone_ids = undone(stream) if may_count else set()
    found: list[Row] = []
    latest: dict[str, str] = {}
    started = None
    for event in may_count:
        if event.type == events.Renamed.TYPE:
            started = started or instant(getattr(stream.subject.payload(event), "started", None))
        kind = None if event.id in undone_ids else _transition_kind(stream, event)
        # If two clones each made the same transition, it counts once.
        if kind is None or (kind in latest and not stream.descends(event, latest[kind])):
            continue
        latest[kind] = event.id
        at = datetime.fromisoformat(event.at)
        if kind == "activated":
            started = started or at
        spans = (_created_at(stream), started) if kind == "completed" else (None, None)
        found.append((event.id, kind, event.at, *(since and max(0.0, (at - since).total_seconds()) for since in spans)))
    return found


def completions(db: Connection, start: str, end: str) -> list[Row]:
    """The time, the scope's name and title, and the lead and cycle times in seconds of each. Oldest first."""
    query = """
        SELECT at, stream, coalesce((SELECT title FROM scopes s WHERE s.stream = t.stream), stream),
            lead_seconds, cycle_seconds
        FROM transitions t WHERE kind = 'completed' AND at BETWEEN ? AND ? ORDER BY at, stream
    """
    return db.execute(query, (start, end)).fetchall()


def _transition_kind(stream: Stream[Scope], event: Event) -> str | None:
    if event.type not in _BY_TYPE and event.type not in (events.Moved.TYPE, events.Shifted.TYPE):
        return None
    before, after = stream.at(event.parents), stream.at((event.id,))
    if before and after and before.status == after.status:  # such as scope:complete after a completion by hand
        return None
    if event.type in _BY_TYPE:
        return _BY_TYPE[event.type]
    if before is None or after is None:
        return None
    return _BY_STATUS.get(after.status) or _BY_FOLDERS.get((before.folder, after.folder))


def _created_at(stream: Stream[Scope]) -> datetime | None:
    root = next(iter(stream))
    first = stream.at((root.id,))
    if root.type == events.Created.TYPE or first is None:
        return instant(root.at)
    return first.brief.created_at() or instant(first.name[:10]) or instant(root.at)
