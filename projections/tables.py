"""The read tables. Each row is worked out from one stream alone, which its `stream` column names."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from importlib import import_module
from itertools import islice, starmap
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

_AT_A_TIME = 200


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
_module = cache(import_module)


def rows_of(stream: "Stream[Any]") -> Rows:
    """The stream's rows, for each table that streams of its kind write to."""
    projector = PROJECTORS.get(kind_of(stream.name))
    if projector is None:
        return {}
    # A scope that has taken another name has no state, but what it did under this one still counts.
    is_empty = stream.state is None and kind_of(stream.name) != "scope"
    found = {} if is_empty else _module(projector.module).rows(stream)
    rows: Rows = {table: [] for table in projector.tables}
    for table, own in found.items():
        for row in own:
            rows[table].append((stream.name, *row))
    return rows


def refresh(db: Connection, streams: "Iterable[Stream[Any]]") -> None:
    """Replace these streams' rows. One statement serves many streams."""
    remaining = iter(streams)
    while some := [(stream.name, rows_of(stream)) for stream in islice(remaining, _AT_A_TIME)]:
        store(db, some)


def store(db: Connection, streams: list[tuple[str, Rows]]) -> None:
    by_table = defaultdict[str, dict[str, list[Row]]](dict)
    for name, found in streams:
        for table, rows in found.items():
            by_table[table][name] = rows
    if texts := by_table.get("scope_texts"):
        changed = search.note_changes(db, {name: rows[0][1] if rows else None for name, rows in texts.items()})
        by_table["scope_texts"] = {name: texts[name] for name in changed}
    for table, by_stream in by_table.items():
        db.execute(f"DELETE FROM main.{table} WHERE stream IN (SELECT value FROM json_each(?))", (_listed(by_stream),))
        _insert(db, f"main.{table}", [row for rows in by_stream.values() for row in rows])
    if texts:
        search.catch_up(db, if_few=True)


def replay(
    db: Connection, names: Iterable[str] | None = None, shelved: Shelved | None = None
) -> "Iterator[Stream[Any]]":
    """These streams or all, in the order of their names, folded from their events without using the read tables."""
    streams = starmap(fold, log.by_stream(db, names))
    return (each.without(shelved.get(each.name, ())) for each in streams) if shelved else streams


def as_of(db: Connection, at: str | None, shelved: Shelved) -> AbstractContextManager[None]:
    """Within the block, the read tables show the ledger as it was at that time. Given None, they show the present."""
    later = (fold(name, log.of_stream(db, name)) for name in (log.streams_after(db, at) if at else []))
    return viewing(db, (stream.without(shelved.get(stream.name, ())).as_of(at) for stream in later))


def differences(db: Connection, names: Collection[str] | None = None) -> list[str]:
    """A message for each place where the read tables differ from what the events give, for these streams or all."""
    found, remaining, explained = list[str](), replay(db, names), defaultdict[str, int](int)
    while some := {stream.name: (stream.heads[-1], rows_of(stream)) for stream in islice(remaining, _AT_A_TIME)}:
        for table in READ_TABLES:
            expected = {name: rows[table] for name, (_, rows) in some.items() if table in rows}
            stored = _stored(db, table, expected) if expected else {}
            explained[table] += sum(map(len, stored.values()))
            found += (
                f"{table}: the rows for {name} differ from a replay up to event {some[name][0]}"
                for name, rows in expected.items()
                if rows != stored.get(name, []) and Counter(rows) != Counter(stored.get(name))
            )
    for table in READ_TABLES if names is None else ():
        if db.execute(f"SELECT count(*) FROM main.{table}").fetchone()[0] != explained[table]:
            found += [f"{table}: no event explains the rows for {name}" for name in _strays(db, table)]
    return found


def _stored(db: Connection, table: str, names: Iterable[str]) -> dict[str, list[Row]]:
    query = f"SELECT * FROM main.{table} WHERE stream IN (SELECT value FROM json_each(?))"
    found = defaultdict[str, list[Row]](list)
    for row in db.execute(query, (_listed(names),)):
        found[row[0]].append(row)
    return found


def _strays(db: Connection, table: str) -> list[str]:
    kinds = [kind for kind, projector in PROJECTORS.items() if table in projector.tables]
    names = (str(name) for (name,) in db.execute(f"SELECT DISTINCT stream FROM main.{table}"))
    return [name for name in names if kind_of(name) not in kinds or not log.has_stream(db, name)]


def _listed(names: Iterable[str]) -> str:
    return json.dumps(list(names))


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
