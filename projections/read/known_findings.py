"""The cache of the audit's findings. It is shared by all checkouts, and notes what it was worked out from."""

from collections import Counter
from collections.abc import Collection, Iterable
from sqlite3 import Connection
from typing import Any

import orjson

_KEY = "known-findings"
_BUT = "stream NOT IN (SELECT value FROM json_each(?))"


def basis(db: Connection) -> Any:
    row = db.execute("SELECT value FROM memos WHERE checkout = '' AND key = ?", (_KEY,)).fetchone()
    return row and orjson.loads(row[0])


def replace(db: Connection, streams: Iterable[str], findings: Iterable[Any], new_basis: object) -> None:
    db.executemany("DELETE FROM known_findings WHERE stream = ?", ((each,) for each in streams))
    rows = ((each.stream, each.status, each.kind, each.at, orjson.dumps(list(each)).decode()) for each in findings)
    db.executemany("INSERT INTO known_findings VALUES (?, ?, ?, ?, ?)", rows)
    db.execute("REPLACE INTO memos VALUES ('', ?, ?)", (_KEY, orjson.dumps(new_basis)))


def clear(db: Connection) -> None:
    db.execute("DELETE FROM known_findings")
    db.execute("DELETE FROM memos WHERE key = ?", (_KEY,))


def counts(db: Connection, but: Collection[str]) -> Counter[tuple[str, str]]:
    """By status and kind, leaving out these streams."""
    query = "SELECT status, kind, count(*) FROM known_findings {} GROUP BY status, kind"
    of_those = db.execute(query.format(f"WHERE NOT {_BUT}"), (_listed(but),)) if but else ()
    total, left_out = (Counter({(s, k): n for s, k, n in rows}) for rows in (db.execute(query.format("")), of_those))
    return total - left_out


def latest(db: Connection, status: str, kind: str, but: Collection[str], limit: int) -> list[Any]:
    """The fields of each, newest first."""
    query = f"SELECT json FROM known_findings WHERE status = ? AND kind = ? AND {_BUT} ORDER BY at DESC LIMIT ?"
    return [orjson.loads(text) for (text,) in db.execute(query, (status, kind, _listed(but), limit))]


def of_stream(db: Connection, stream: str) -> list[Any]:
    return [orjson.loads(text) for (text,) in db.execute("SELECT json FROM known_findings WHERE stream = ?", (stream,))]


def _listed(streams: Collection[str]) -> str:
    return orjson.dumps(list(streams)).decode()
