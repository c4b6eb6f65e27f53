"""A ledger as one caller has opened it, from one checkout. It can be read; to write, see `write.py`."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import cached_property
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

import orjson

from xledger.commands.adapters.caller import Caller
from xledger.ledger.digest import digest
from xledger.ledger.errors import BadUsage, command
from xledger.ledger.store import database, log
from xledger.ledger.store.kinds import fold

if TYPE_CHECKING:
    from xledger.ledger.store.stream import Stream


class Project:
    def __init__(self, caller: Caller, db: Connection, *, writable: bool) -> None:
        self.caller = caller
        self.checkout = caller.checkout
        self.warn = caller.warn
        self.db = db
        self.writable = writable
        self.refused: dict[str, str] = {}
        """The event files that were left out, each with the cause."""
        self.waiting: dict[str, str] = {}
        """The streams that have an event file here whose ancestor is missing, each with the path of that file."""
        self._has_write_lock = False

    def stream(self, name: str) -> "Stream[Any]":
        return fold(name, log.of_stream(self.db, name))

    @cached_property
    def instance(self) -> str:
        """This database's random id. It is in the names of the local streams that all its checkouts share."""
        row = self.db.execute("SELECT id FROM instance").fetchone()
        if row is None:
            raise BadUsage("store-damaged", "Someone emptied the table instance.", command("ledger:rebuild"))
        return str(row[0])

    @cached_property
    def site(self) -> str:
        """This checkout's id. It is in the names of the local streams that are its own, such as its leases."""
        return f"{self.instance}/{digest(os.fsencode(self.checkout.name))[:8]}"

    @contextmanager
    def write_lock(self) -> Iterator[None]:
        """Keep other writers out, so that the files and the log stand still. It may be taken again while it is held."""
        had_lock = self._has_write_lock
        with nullcontext() if had_lock or not self.writable else database.write_lock(self.checkout.database):
            self._has_write_lock = True
            try:
                yield
            finally:
                self._has_write_lock = had_lock

    def scrub_if_due(self) -> None:
        if self.writable and database.is_scrub_due(self.db):
            with self.write_lock():
                database.scrub(self.db)

    def is_undisturbed(self, folder: str) -> bool:
        """Whether only xledger has added, removed or renamed files in the folder since `mark_undisturbed`."""
        return bool(self.cache.get(f"mtime:{folder}") == self._mtime(folder))

    def mark_undisturbed(self, folder: str) -> None:
        self.cache.set(f"mtime:{folder}", self._mtime(folder))

    def _mtime(self, folder: str) -> int:
        """The size is added in, because on some file systems it shows a change made within one tick of the clock."""
        found = self.checkout.stat(folder)
        return found.st_mtime_ns + found.st_size if found else 0

    @property
    def cache(self) -> "Cache":
        return Cache(self)


class Cache:
    """What is known about this checkout, such as its folders' mtimes. All of it can be worked out again."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def get(self, key: str) -> Any:
        query = "SELECT value FROM memos WHERE checkout = ? AND key = ?"
        row = self._project.db.execute(query, (self._project.checkout.name, key)).fetchone()
        return row and orjson.loads(row[0])

    def set(self, key: str, value: object) -> None:
        """A value of None removes the entry. Where the ledger cannot be written, nothing is kept."""
        project, db = self._project, self._project.db
        if not project.writable:
            return
        with project.write_lock(), nullcontext() if db.in_transaction else database.transaction(db, durable=False):
            if value is None:
                db.execute("DELETE FROM memos WHERE checkout = ? AND key = ?", (project.checkout.name, key))
            else:
                db.execute("REPLACE INTO memos VALUES (?, ?, ?)", (project.checkout.name, key, orjson.dumps(value)))


@contextmanager
def connected(caller: Caller) -> Iterator[Project]:
    """Open the database as it is, for writing if that is allowed."""
    path = caller.checkout.database
    writable = database.writable(path) and (not os.path.exists(path + "-turn") or database.writable(path + "-turn"))
    with database.explained(path), closing((database.connect if writable else database.connect_read_only)(path)) as db:
        yield Project(caller, db, writable=writable)
