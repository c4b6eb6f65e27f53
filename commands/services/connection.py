"""Holding a ledger open, for the programs that outlive one command: the MCP server and the Python API."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from sqlite3 import Connection

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import system_errors_explained
from xledger.commands.work.open import opened, read
from xledger.commands.work.project import Project
from xledger.ledger.store import database


def held_open(caller: Caller) -> AbstractContextManager[object]:
    """Each service still opens a connection of its own, so threads share nothing.

    This one makes those cheap: closing a connection copies SQLite's write-ahead log back only if it is the last.
    """
    return _entered(opened(caller, streams=True))


@contextmanager
def snapshot(caller: Caller) -> Iterator[Connection]:
    """The ledger as it is now. Later writes do not show in it, and it cannot be written."""
    with _entered(read(caller, streams=True)) as project, database.explained(caller.checkout.database):
        project.db.execute("PRAGMA query_only = true")
        try:
            yield project.db
        finally:
            project.db.execute("PRAGMA query_only = false")


@contextmanager
def _entered(opening: AbstractContextManager[Project]) -> Iterator[Project]:
    with ExitStack() as stack:
        with system_errors_explained():
            project = stack.enter_context(opening)
        try:
            yield project
        finally:
            stack.close()  # without the block's exception, which is the calling program's and not ours to explain
