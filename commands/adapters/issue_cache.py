"""Fetched issues. The cache is disposable, so it is a database of its own and no part of the ledger."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, NamedTuple

import orjson

from xledger.commands.adapters.checkout import Checkout
from xledger.ledger.errors import BadUsage, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref
from xledger.ledger.store import database
from xledger.ledger.times import exact, timestamp
from xledger.projections.read.triage import Cached

if TYPE_CHECKING:
    from xledger.ledger.formats.github import Issue

SOURCE = "github-issue"
PATH = ".deft-cache/issues-1.db"
"""A release that needs other tables takes another number, and fetches again."""
TTL = timedelta(days=7)
FRESH_HOURS = 24

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS issues (
        repo TEXT, number INTEGER, state TEXT, labels TEXT, created_at TEXT, author TEXT,
        fetched_at TEXT, expires_at TEXT, json TEXT, PRIMARY KEY (repo, number)
    );
    CREATE INDEX IF NOT EXISTS queue ON issues (repo, number, state, labels, created_at, author);
    CREATE TABLE IF NOT EXISTS fetches (repo TEXT PRIMARY KEY, finished_at TEXT, progress TEXT);
"""


class Entry(NamedTuple):
    ref: Ref
    fetched_at: str
    expires_at: str
    issue: Object


class Progress(NamedTuple):
    """How far an unfinished fetch has got."""

    query: str
    started_at: str
    url: str | None
    """The next page, or None once all are in."""
    fetched: int = 0


class Cache:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def put(self, repo: str, issues: Iterable["Issue"], now: datetime, ttl: timedelta = TTL) -> None:
        self.restore(Entry(Ref(repo, each.number), exact(now), exact(now + ttl), each.model_dump()) for each in issues)

    def restore(self, entries: Iterable[Entry]) -> None:
        rows = (
            (*ref, of["state"], "\n".join(of["labels"]), of["created_at"], of["author"], at, until, orjson.dumps(of))
            for ref, at, until, of in entries
        )
        self.db.executemany("REPLACE INTO issues VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def get(self, ref: Ref) -> Entry | None:
        return next(self.entries("repo = ? AND number = ?", *ref), None)

    def entries(self, condition: str, *values: object) -> Iterator[Entry]:
        query = f"SELECT repo, number, fetched_at, expires_at, json FROM issues WHERE {condition} ORDER BY repo, number"
        rows = self.db.execute(query, values).fetchall()
        return (Entry(Ref(repo, number), at, until, orjson.loads(text)) for repo, number, at, until, text in rows)

    def open_in(self, repo: str) -> Iterator[Entry]:
        return self.entries("repo = ? AND state = 'open'", repo)

    def listed(self, repo: str | None, authors: list[str]) -> list[Cached]:
        query = "SELECT repo, number, state, labels, created_at FROM issues WHERE repo = coalesce(?, repo)"
        query += f" AND lower(author) IN ({', '.join('?' * len(authors))})" * bool(authors)
        return self.db.execute(query, (repo, *map(str.lower, authors))).fetchall()

    def remove(self, refs: Iterable[Ref]) -> int:
        return self.db.executemany("DELETE FROM issues WHERE repo = ? AND number = ?", refs).rowcount

    def has(self, repo: str | None) -> bool:
        query = (
            "SELECT 1 FROM (SELECT repo FROM fetches UNION ALL SELECT repo FROM issues) WHERE repo = coalesce(?, repo)"
        )
        return self.db.execute(query, (repo,)).fetchone() is not None

    def repos(self) -> list[str]:
        return [repo for (repo,) in self.db.execute("SELECT repo FROM fetches UNION SELECT DISTINCT repo FROM issues")]

    def finished_at(self, repo: str | None) -> str | None:
        """When the repository, or the least recent of all, was last fetched to the end."""
        query = "SELECT min(coalesce(finished_at, '')) FROM fetches WHERE repo = coalesce(?, repo)"
        return self.db.execute(query, (repo,)).fetchone()[0] or None

    def progress(self, repo: str) -> Progress | None:
        row = self.db.execute("SELECT progress FROM fetches WHERE repo = ? AND progress NOT NULL", (repo,)).fetchone()
        return Progress(*orjson.loads(row[0])) if row else None

    def note(self, repo: str, progress: Progress) -> None:
        query = "INSERT INTO fetches VALUES (?1, NULL, ?2) ON CONFLICT (repo) DO UPDATE SET progress = ?2"
        self.db.execute(query, (repo, orjson.dumps(list(progress))))

    def finish(self, repo: str, at: str | None) -> None:
        self.db.execute("REPLACE INTO fetches VALUES (?, ?, NULL)", (repo, at))


def staleness(at: str | None, now: datetime, hours: int = FRESH_HOURS) -> str | None:
    if at is None:
        return "no fetch has finished"
    return f"it was fetched at {timestamp(at)}" if at <= exact(now - timedelta(hours=hours)) else None


def exists(checkout: Checkout) -> bool:
    return checkout.stat(PATH) is not None


@contextmanager
def opened(checkout: Checkout, *, create: bool = False) -> Iterator[Cache]:
    """Where there is no cache, an empty one. It commits unless the block raises."""
    if create:
        checkout.require_writable(PATH)
        os.makedirs(os.path.dirname(checkout.full(PATH)), exist_ok=True)
    try:
        path = checkout.full(PATH) if create or exists(checkout) else ":memory:"
        with closing(sqlite3.connect(path, timeout=database.PATIENCE_SECONDS)) as db, db:
            db.executescript(_SCHEMA)
            yield Cache(db)
    except sqlite3.Error as error:
        fix = f"Delete {PATH}, then run: {command('cache:fetch-all')}"
        raise BadUsage("cache-damaged", f"Cannot use the issue cache: {error}.", fix) from error
