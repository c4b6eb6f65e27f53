"""The cache of fetched issues. It can be thrown away, so it is a database of its own and no part of the ledger."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import orjson

from xledger.commands.adapters.checkout import Checkout
from xledger.ledger.errors import BadUsage, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref, host_of
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store import database
from xledger.ledger.times import exact, timestamp
from xledger.projections.read.triage import Cached

if TYPE_CHECKING:
    from xledger.ledger.formats.github import Issue

SOURCE = "github-issue"
PATH = ".deft-cache/issues-1.db"
"""There are no migrations: a release that needs other tables changes the number, and the issues are fetched again."""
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

    @property
    def host(self) -> str:
        """Empty if the issue came from a file that gave no address."""
        return host_of(self.issue["url"])


class Progress(NamedTuple):
    """How far an unfinished fetch has got."""

    query: str
    """What was asked for. Only a fetch that asks for the same may resume from here."""
    started_at: str
    url: str | None
    """The next page, or None once every page has been fetched."""
    fetched: int = 0


class Cache:
    """Entries come in order of repository and number. Where `repo` can be None, that means every repository."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def commit(self) -> None:
        """Keep the changes so far, even if the command fails later."""
        self._db.commit()

    # Issues.

    def put(self, repo: str, issues: Iterable["Issue"], now: datetime, ttl: timedelta = TTL) -> None:
        fetched_at, expires_at = exact(now), exact(now + ttl)
        self.put_entries(Entry(Ref(repo, each.number), fetched_at, expires_at, each.model_dump()) for each in issues)

    def put_entries(self, entries: Iterable[Entry]) -> None:
        self._db.executemany("REPLACE INTO issues VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", map(_row_of, entries))

    def remove(self, refs: Iterable[Ref]) -> int:
        """Returns how many of them were in the cache."""
        keys = ((each.repo, each.number) for each in refs)
        return self._db.executemany("DELETE FROM issues WHERE repo = ? AND number = ?", keys).rowcount

    def get(self, ref: Ref) -> Entry | None:
        return next(self._entries("repo = ? AND number = ?", ref.repo, ref.number), None)

    def all_in(self, repo: str) -> Iterator[Entry]:
        return self._entries("repo = ?", repo)

    def open_in(self, repo: str) -> Iterator[Entry]:
        return self._entries("repo = ? AND state = 'open'", repo)

    def closed_in(self, repo: str | None) -> Iterator[Entry]:
        return self._entries("state = 'closed' AND repo = coalesce(?, repo)", repo)

    def expired_by(self, at: str) -> Iterator[Entry]:
        return self._entries("expires_at <= ?", at)

    def all_but_newest(self, count: int) -> Iterator[Entry]:
        """Every entry except the `count` that were fetched last."""
        older = "SELECT rowid FROM issues ORDER BY fetched_at DESC, number DESC LIMIT -1 OFFSET ?"
        return self._entries(f"rowid IN ({older})", count)

    def listed(self, repo: str | None, authors: list[str]) -> list[Cached]:
        """Only what the queue ranks by, in no order. It is fast because the index `queue` holds all of that."""
        query = "SELECT repo, number, state, labels, created_at FROM issues WHERE repo = coalesce(?, repo)"
        if authors:
            query += f" AND lower(author) IN ({', '.join('?' for _ in authors)})"
        return self._db.execute(query, (repo, *map(str.lower, authors))).fetchall()

    def _entries(self, condition: str, *values: object) -> Iterator[Entry]:
        query = f"SELECT repo, number, fetched_at, expires_at, json FROM issues WHERE {condition} ORDER BY repo, number"
        rows = self._db.execute(query, values).fetchall()
        return (
            Entry(Ref(repo, number), fetched_at, expires_at, orjson.loads(text))
            for repo, number, fetched_at, expires_at, text in rows
        )

    # Repositories, and their fetches.

    def has(self, repo: str | None) -> bool:
        """Whether the repository was ever fetched or has an entry. A fetch that found no issues counts."""
        query = (
            "SELECT 1 FROM (SELECT repo FROM fetches UNION ALL SELECT repo FROM issues) WHERE repo = coalesce(?, repo)"
        )
        return self._db.execute(query, (repo,)).fetchone() is not None

    def repos(self) -> list[str]:
        return [repo for (repo,) in self._db.execute("SELECT repo FROM fetches UNION SELECT DISTINCT repo FROM issues")]

    def finished_at(self, repo: str | None) -> str | None:
        """When the repository was last fetched to the end. For every repository, the earliest of those times."""
        query = "SELECT min(coalesce(finished_at, '')) FROM fetches WHERE repo = coalesce(?, repo)"
        return self._db.execute(query, (repo,)).fetchone()[0] or None

    def progress(self, repo: str) -> Progress | None:
        row = self._db.execute("SELECT progress FROM fetches WHERE repo = ? AND progress NOT NULL", (repo,)).fetchone()
        return Progress(*orjson.loads(row[0])) if row else None

    def save_progress(self, repo: str, progress: Progress) -> None:
        query = "INSERT INTO fetches VALUES (?, NULL, ?) ON CONFLICT (repo) DO UPDATE SET progress = excluded.progress"
        self._db.execute(query, (repo, orjson.dumps(list(progress))))

    def finish_fetch(self, repo: str, finished_at: str | None) -> None:
        """Forget the fetch's progress, and set the time that the cache's freshness counts from."""
        self._db.execute("REPLACE INTO fetches VALUES (?, ?, NULL)", (repo, finished_at))


def staleness(at: str | None, now: datetime, hours: int = FRESH_HOURS) -> str | None:
    """Why something that was fetched at this time is stale, or None if it is fresh."""
    if at is None:
        return "no fetch has finished"
    return f"it was fetched at {timestamp(at)}" if at <= exact(now - timedelta(hours=hours)) else None


def exists(checkout: Checkout) -> bool:
    return checkout.stat(PATH) is not None


@contextmanager
def opened(checkout: Checkout, *, create: bool = False) -> Iterator[Cache]:
    """The cache, which commits unless the block raises.

    If there is none, `create` makes one. Without `create`, an empty cache in memory is used.
    """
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


def _row_of(entry: Entry) -> tuple[object, ...]:
    issue = entry.issue
    searchable = (issue["state"], "\n".join(issue["labels"]), issue["created_at"], issue["author"])
    return (entry.ref.repo, entry.ref.number, *searchable, entry.fetched_at, entry.expires_at, orjson.dumps(issue))
