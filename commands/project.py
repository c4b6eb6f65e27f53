"""A ledger as opened from one checkout. Reading goes through here; writing adds `commands.work`."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import cached_property
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

import orjson

from commands.checkout import Checkout
from ledger.errors import BadUsage, command
from ledger.kinds import fold
from ledger.store import database, log
from ledger.store.event import digest

if TYPE_CHECKING:
    from ledger.store.stream import Stream


class Project:
    def __init__(self, checkout: Checkout, db: Connection, warnings: list[str], *, writable: bool) -> None:
        self.checkout = checkout
        self.db = db
        self.warnings = warnings
        self.writable = writable
        self.refused: dict[str, str] = {}
        """The event files that were left out, each with the cause."""
        self.waiting: dict[str, str] = {}
        """The streams with an event file here whose ancestor is missing, each with that file."""
        self._has_turn = False

    def stream(self, name: str) -> "Stream[Any]":
        return fold(name, log.of_stream(self.db, name))

    @cached_property
    def instance(self) -> str:
        """Names the local streams that all checkouts of this database share."""
        row = self.db.execute("SELECT id FROM instance").fetchone()
        if row is None:
            raise BadUsage("store-damaged", "Someone emptied the table instance.", command("ledger:rebuild"))
        return str(row[0])

    @cached_property
    def site(self) -> str:
        """Names the local streams of this checkout."""
        return f"{self.instance}/{digest(os.fsencode(self.checkout.name))[:8]}"

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Keep writers out, so that the files and the log stand still. It nests."""
        had_turn = self._has_turn
        with nullcontext() if had_turn or not self.writable else database.turn(self.checkout.database):
            self._has_turn = True
            try:
                yield
            finally:
                self._has_turn = had_turn

    def scrub_if_due(self) -> None:
        if self.writable and database.is_scrub_due(self.db):
            with self.turn():
                database.scrub(self.db)

    def recall(self, key: str) -> Any:
        """A memo: something known about this checkout that can be worked out again."""
        query = "SELECT value FROM memos WHERE checkout = ? AND key = ?"
        row = self.db.execute(query, (self.checkout.name, key)).fetchone()
        return row and orjson.loads(row[0])

    def remember(self, key: str, value: object) -> None:
        if not self.writable:
            return
        with self.turn(), nullcontext() if self.db.in_transaction else database.transaction(self.db, durable=False):
            if value is None:
                self.db.execute("DELETE FROM memos WHERE checkout = ? AND key = ?", (self.checkout.name, key))
            else:
                self.db.execute("REPLACE INTO memos VALUES (?, ?, ?)", (self.checkout.name, key, orjson.dumps(value)))


@contextmanager
def connected(checkout: Checkout, warnings: list[str]) -> Iterator[Project]:
    """Open the database as it is, for writing if that is allowed."""
    path = checkout.database
    writable = database.writable(path) and (not os.path.exists(path + "-turn") or database.writable(path + "-turn"))
    with database.explained(path), closing((database.connect if writable else database.connect_read_only)(path)) as db:
        yield Project(checkout, db, warnings, writable=writable)
