"""Holding a ledger open, for the programs that outlive one command: the MCP server and the Python API."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from sqlite3 import Connection

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import system_errors_explained
from xledger.commands.work.open import read
from xledger.ledger.store import database, log


@contextmanager
def held_open(caller: Caller) -> Iterator[Connection]:
    """Each service still opens a connection of its own, so threads share nothing.

    This one makes those cheap: closing a connection copies SQLite's write-ahead log back only if it is the last.
    """
    with ExitStack() as stack:
        with system_errors_explained():
            project = stack.enter_context(read(caller))
        try:
            yield project.db
        finally:
            stack.close()  # without the block's exception, which is the calling program's and not ours to explain


@contextmanager
def snapshot(caller: Caller) -> Iterator[Connection]:
    """The ledger as it is now. Later writes do not show in it, and it cannot be written."""
    with held_open(caller) as db, database.explained(caller.checkout.database):
        db.executescript("PRAGMA query_only = true; BEGIN")
        try:
            log.count(db)  # the first read fixes the snapshot
            yield db
        finally:
            db.executescript("PRAGMA query_only = false")  # this also ends the transaction
