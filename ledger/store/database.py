"""Opening the SQLite database, locking it for writing, and explaining its errors."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from sqlite3 import Connection

from xledger.ledger.errors import BadUsage, LedgerError
from xledger.migrations import HEAD

PATIENCE_SECONDS = 120


def connect(path: str) -> Connection:
    """Open the database for writing, creating it if need be."""
    db = sqlite3.connect(path, timeout=PATIENCE_SECONDS, isolation_level=None)
    try:
        db.executescript("PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY")
    except sqlite3.Error:
        db.close()
        raise
    return db


def connect_read_only(path: str) -> Connection:
    """Open a database that cannot be written."""
    from pathlib import Path

    # A reader of a WAL database needs the -wal and -shm files, and here it cannot create them. If they are
    # absent, no writer has the database open and the main file holds all of it, so it can be read as immutable.
    mode = "mode=ro" if os.path.exists(path + "-wal") else "immutable=1"
    return sqlite3.connect(f"{Path(path).as_uri()}?{mode}", uri=True, isolation_level=None)


def copy(db: Connection, path: str) -> Connection:
    """Copy the database to `path`, and return the copy, open. It is consistent even if others write meanwhile."""
    target = connect(path)
    db.backup(target)
    return target


def writable(path: str) -> bool:
    return os.access(os.path.dirname(path), os.W_OK) and (not os.path.exists(path) or os.access(path, os.W_OK))


@contextmanager
def write_lock(path: str, patience: float = PATIENCE_SECONDS) -> Iterator[None]:
    """Exclude other writers across a commit and the file writes that follow it.

    The lock is a transaction on a second, empty database. That works on every platform, and ends if the process dies.
    """
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with closing(sqlite3.connect(path + "-turn", timeout=patience, isolation_level=None)) as lock:
        lock.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def transaction(db: Connection, *, durable: bool = True) -> Iterator[None]:
    """Commit unless the block raises. Work that the next command would redo need not be durable."""
    db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def note_scrub_due(db: Connection) -> None:
    """Note that a redaction needs a `scrub`. The note commits with the redaction, so a crash only delays the scrub."""
    db.execute("PRAGMA user_version = 1")


def is_scrub_due(db: Connection) -> bool:
    return bool(db.execute("PRAGMA user_version").fetchone()[0])


def scrub(db: Connection) -> None:
    """Rewrite the database and empty its journal, so that no free page holds redacted text."""
    db.executescript("PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY")
    if not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        db.execute("PRAGMA user_version = 0")


def revision(db: Connection) -> str | None:
    if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchone():
        return str(db.execute("SELECT max(version_num) FROM alembic_version").fetchone()[0])
    return None


def is_current(db: Connection) -> bool:
    """Whether the schema is this release's. A newer one is refused; revisions are numbered, so they can be compared."""
    found = revision(db)
    if found is not None and found > HEAD:
        message = f"A newer xledger wrote this database (schema {found}; this one knows {HEAD})."
        raise BadUsage("upgrade-needed", message, "Upgrade xledger, then run the command again.")
    return found == HEAD


def prefer_wal(db: Connection) -> None:
    # Where the file system cannot do WAL, the rollback journal gives the same guarantees.
    with suppress(sqlite3.OperationalError):
        db.execute("PRAGMA journal_mode = WAL")


@contextmanager
def explained(path: str) -> Iterator[None]:
    """Turn SQLite's errors into `LedgerError`s that name a fix."""
    try:
        yield
    except sqlite3.Error as error:
        raise _explain(error, path) from error


def not_writable(path: str) -> LedgerError:
    folder = os.path.dirname(path)
    return BadUsage("store-read-only", f"Cannot write the ledger {path}.", f"Allow writes to {folder}.")


def _explain(error: sqlite3.Error, path: str) -> LedgerError:
    name: str = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
        return not_writable(path)
    if name.startswith("SQLITE_BUSY"):
        message = f"Another process has held the ledger {path} for {PATIENCE_SECONDS} seconds."
        return BadUsage("store-busy", message, "Let it finish or stop it, then run the command again.")
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        fix = "Free some space, or move the database to a local disk and set XLEDGER_DB to its path."
        return BadUsage("store-io", f"Cannot use the ledger {path}: {error}.", fix)
    if "no such table" in str(error):
        return BadUsage("table-missing", f"The ledger has {error}.", "xledger ledger:rebuild")
    return BadUsage("store-damaged", f"The ledger {path} is damaged: {error}.", "Restore it from a backup.")
