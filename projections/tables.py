"""The read tables. Each row is worked out from one stream alone, which its `stream` column names."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store import log
from xledger.ledger.store.kinds import fold, kind_of
from xledger.projections import search

if TYPE_CHECKING:
    from xledger.ledger.store.stream import Stream

Row = tuple[object, ...]
Rows = dict[str, list[Row]]
Shelved = Mapping[str, Collection[str]]
"""By stream, the ids of the events that are to be left out."""


class Projector(NamedTuple):
    module: str
    """The module that defines `rows(stream)`. It is imported on first use."""
    tables: tuple[str, ...]


_SCOPE_TABLES: tuple[str, ...] = (
    "scopes",
    "scope_texts",
    "scope_references",
    "scope_tags",
    "scope_links",
    "running_scopes",
)
_SCOPE_TABLES += ("endings", "unproven_scopes", "roadmap_entries", "transitions", "periods", "costs")
SNAPSHOT_KINDS = ("lease", "ritual", "generation", "bind", "grant", "uat", "escalation", "sequence")
PROJECTORS = {
    "scope": Projector("xledger.projections.read.scopes", _SCOPE_TABLES),
    "document": Projector("xledger.projections.read.documents", ("documents",)),
    "review": Projector("xledger.projections.read.reviews", ("reviews", "findings", "costs")),
    "decision": Projector("xledger.projections.read.decisions", ("sheets", "decisions")),
    "artifact": Projector("xledger.projections.read.text_files", ("sheets",)),
    "roadmap": Projector("xledger.projections.read.roadmaps", ("sheets", "roadmaps", "transitions")),
    "triage": Projector("xledger.projections.read.triage", ("candidates",)),
    "shelf": Projector("xledger.projections.read.shelf", ("shelved_events",)),
    "usage": Projector("xledger.projections.read.usage", ("snapshots",)),
    "signal": Projector("xledger.projections.read.signals", ("log_lines", "costs")),
    **dict.fromkeys(("attempt", "cohort", "swarm"), Projector("xledger.projections.read.local_state", ("snapshots",))),
    **dict.fromkeys(SNAPSHOT_KINDS, Projector("xledger.projections.read.local_state", ("snapshots", "costs"))),
}
READ_TABLES = list(dict.fromkeys(table for projector in PROJECTORS.values() for table in projector.tables))


def rows_of(stream: "Stream[Any]") -> Rows:
    """The stream's rows, for each table that streams of its kind write to."""
    projector = PROJECTORS.get(kind_of(stream.name))
    if projector is None:
        return {}
    # A scope that has taken another name has no state, but what it did under this one still counts.
    is_empty = stream.state is None and kind_of(stream.name) != "scope"
    found = {} if is_empty else import_module(projector.module).rows(stream)
    return {table: [(stream.name, *row) for row in found.get(table, ())] for table in projector.tables}


def refresh(db: Connection, stream: "Stream[Any]") -> None:
    for table, rows in rows_of(stream).items():
        if table == "scope_texts" and not search.update(db, stream.name, rows[0][1] if rows else None):
            continue
        db.execute(f"DELETE FROM main.{table} WHERE stream = ?", (stream.name,))
        _insert(db, f"main.{table}", rows)


def replay(
    db: Connection, wanted: Callable[[str], bool] = bool, shelved: Shelved | None = None
) -> "Iterator[Stream[Any]]":
    """Every stream whose name is wanted, folded from its events without using the read tables."""
    streams = (fold(name, events) for name, events in log.by_stream(db) if wanted(name))
    return (each.without(shelved.get(each.name, ())) for each in streams) if shelved else streams


def as_of(db: Connection, at: str | None, shelved: Shelved) -> AbstractContextManager[None]:
    """Within the block, the read tables show the ledger as it was at that time. Given None, they show the present."""
    later = (fold(name, log.of_stream(db, name)) for name in (log.streams_after(db, at) if at else []))
    return viewing(db, (stream.without(shelved.get(stream.name, ())).as_of(at) for stream in later))


def differences(db: Connection) -> list[str]:
    """A message for each place where the read tables differ from what the events give."""
    found = []
    for stream in replay(db):
        for table, rows in rows_of(stream).items():
            if Counter(rows) != Counter(db.execute(f"SELECT * FROM main.{table} WHERE stream = ?", (stream.name,))):
                found.append(f"{table}: the rows for {stream.name} differ from a replay up to event {stream.heads[-1]}")
    for table in READ_TABLES:
        kinds = [kind for kind, projector in PROJECTORS.items() if table in projector.tables]
        names = (str(name) for (name,) in db.execute(f"SELECT DISTINCT stream FROM main.{table}"))
        strays = (name for name in names if kind_of(name) not in kinds or not log.has_stream(db, name))
        found += [f"{table}: no event explains the rows for {name}" for name in strays]
    return found


@contextmanager
def viewing(db: Connection, streams: "Iterable[Stream[Any]]") -> Iterator[None]:
    """Within the block, the read tables show these versions of their streams, in one snapshot."""
    db.execute("SAVEPOINT viewing")
    try:
        lay_over(db, ((stream.name, rows_of(stream)) for stream in streams))
        yield
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK TO viewing")
            db.execute("RELEASE viewing")


def lay_over(db: Connection, streams: Iterable[tuple[str, Rows]]) -> None:
    """Have this connection show these rows for these streams, in place of those that are stored.

    Temporary views take the names of the tables, so every query works unchanged and the ledger is not written to.
    """
    replaced: set[str] | None = None
    for name, found in streams:
        if replaced is None:
            db.execute("CREATE TEMP TABLE IF NOT EXISTS viewed (stream TEXT PRIMARY KEY)")
            replaced = {view for (view,) in db.execute("SELECT name FROM sqlite_temp_master WHERE type = 'view'")}
        is_new = db.execute("INSERT OR IGNORE INTO viewed VALUES (?)", (name,)).rowcount
        for table, rows in found.items():
            if table not in replaced:
                _replace_with_view(db, table)
                replaced.add(table)
            if not is_new:
                db.execute(f"DELETE FROM viewed_{table} WHERE stream = ?", (name,))
            _insert(db, f"viewed_{table}", rows)


def _replace_with_view(db: Connection, table: str) -> None:
    db.execute(f"CREATE TEMP TABLE viewed_{table} AS SELECT * FROM main.{table} WHERE 0")
    db.execute(f"CREATE INDEX viewed_{table}_stream ON viewed_{table} (stream)")
    db.execute(
        f"CREATE TEMP VIEW {table} AS SELECT * FROM main.{table} WHERE stream NOT IN viewed"
        f" UNION ALL SELECT * FROM viewed_{table}"
    )


def _insert(db: Connection, table: str, rows: list[Row]) -> None:
    if rows:
        db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
