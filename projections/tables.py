"""The read tables. Each row is worked out from one stream alone, which its `stream` column names."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from sqlite3 import Connection
from typing import Any, NamedTuple

from xledger.ledger.store import log
from xledger.ledger.store.kinds import fold, kind_of
from xledger.ledger.store.stream import Stream

Row = tuple[object, ...]
Rows = dict[str, list[Row]]


class Projector(NamedTuple):
    module: str
    """The module that defines `rows(stream)`. It is imported on first use."""
    tables: tuple[str, ...]


_SCOPE_TABLES = ("scopes", "scope_texts", "scope_references", "scope_tags", "scope_links", "running_scopes")
SNAPSHOT_KINDS = ("lease", "ritual", "generation", "bind", "grant", "uat", "escalation", "sequence")
PROJECTORS = {
    "scope": Projector("xledger.projections.read.scopes", (*_SCOPE_TABLES, "roadmap_entries", "transitions", "costs")),
    "document": Projector("xledger.projections.read.documents", ("documents",)),
    "review": Projector("xledger.projections.read.reviews", ("findings", "costs")),
    "decision": Projector("xledger.projections.read.decisions", ("sheets", "decisions")),
    "artifact": Projector("xledger.projections.read.text_files", ("sheets",)),
    "roadmap": Projector("xledger.projections.read.roadmaps", ("sheets", "roadmaps", "transitions")),
    "triage": Projector("xledger.projections.read.triage", ("candidates",)),
    "signal": Projector("xledger.projections.read.signals", ("log_lines", "costs")),
    **dict.fromkeys(SNAPSHOT_KINDS, Projector("xledger.projections.read.local_state", ("snapshots", "costs"))),
}
READ_TABLES = list(dict.fromkeys(table for projector in PROJECTORS.values() for table in projector.tables))


def rows_of(stream: Stream[Any]) -> Rows:
    """The stream's rows, for each table that streams of its kind write to."""
    projector = PROJECTORS.get(kind_of(stream.name))
    if projector is None:
        return {}
    found = {} if stream.state is None else import_module(projector.module).rows(stream)
    return {table: [(stream.name, *row) for row in found.get(table, ())] for table in projector.tables}


def refresh(db: Connection, stream: Stream[Any]) -> None:
    for table, rows in rows_of(stream).items():
        db.execute(f"DELETE FROM main.{table} WHERE stream = ?", (stream.name,))
        _insert(db, f"main.{table}", rows)


def replay(db: Connection, wanted: Callable[[str], bool] = bool) -> Iterator[Stream[Any]]:
    """Every stream whose name is wanted, folded from its events without using the read tables."""
    return (fold(name, events) for name, events in log.by_stream(db) if wanted(name))


def as_of(db: Connection, at: str | None) -> AbstractContextManager[None]:
    """Within the block, the read tables show the ledger as it was at that time. Given None, they show the present."""
    later = log.streams_after(db, at) if at else []
    return viewing(db, (fold(name, log.of_stream(db, name)).as_of(at) for name in later))


def differences(db: Connection) -> list[str]:
    """A message for each place where the read tables differ from what the events give."""
    found = []
    for stream in replay(db):
        for table, rows in rows_of(stream).items():
            if Counter(rows) != Counter(db.execute(f"SELECT * FROM {table} WHERE stream = ?", (stream.name,))):
                found.append(f"{table}: the rows for {stream.name} differ from a replay up to event {stream.heads[-1]}")
    for table in READ_TABLES:
        kinds = [kind for kind, projector in PROJECTORS.items() if table in projector.tables]
        names = (str(name) for (name,) in db.execute(f"SELECT DISTINCT stream FROM {table}"))
        strays = (name for name in names if kind_of(name) not in kinds or not log.has_stream(db, name))
        found += [f"{table}: no event explains the rows for {name}" for name in strays]
    return found


@contextmanager
def viewing(db: Connection, streams: Iterable[Stream[Any]]) -> Iterator[None]:
    """Within the block, the read tables show these versions of their streams, in one snapshot.

    Temporary views take the names of the tables, so every query works unchanged and the ledger is not written to.
    """
    db.execute("SAVEPOINT viewing")
    try:
        replaced = set[str]()
        for stream in streams:
            if not replaced:
                db.execute("CREATE TEMP TABLE IF NOT EXISTS viewed (stream TEXT PRIMARY KEY)")
            db.execute("INSERT INTO viewed VALUES (?)", (stream.name,))
            for table, rows in rows_of(stream).items():
                if table not in replaced:
                    _replace_with_view(db, table)
                    replaced.add(table)
                _insert(db, f"viewed_{table}", rows)
        yield
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK TO viewing")
            db.execute("RELEASE viewing")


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
