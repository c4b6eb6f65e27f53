"""Opening the SQLite database, and explaining its errors."""

import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from sqlite3 import Connection

from xledger.ledger.errors import BadUsage, LedgerError
from xledger.migrations import HEAD

PATIENCE_SECONDS = 25
"""How long a write waits for other writers. Agents' hosts often kill a command after 30 seconds, message unread."""

_IN_A_SANDBOX = "Under Codex, add it to sandbox_workspace_write.writable_roots."
DAMAGED_FIX = "Restore the ledger from a backup, or rebuild it from the event files: xledger doctor --fix"


def connect(path: str) -> Connection:
    """Open the database for writing, creating it if need be. This reads nothing, so it never waits."""
    db = sqlite3.connect(path, timeout=PATIENCE_SECONDS, isolation_level=None, check_same_thread=False)
    db.execute("PRAGMA temp_store = MEMORY")
    return db


def connect_read_only(path: str, *, immutable: bool = False) -> Connection:
    """Open a database that cannot be written.

    A reader of a WAL database needs the -wal and -shm files, and here it cannot create them. If there is no journal,
    the main file holds everything and can be read as `immutable`, which takes no lock.
    """
    from pathlib import Path

    uri = f"{Path(path).as_uri()}?{'immutable=1' if immutable else 'mode=ro'}"
    db = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
    db.execute("PRAGMA temp_store = MEMORY")
    return db


def has_journal(path: str) -> bool:
    return os.path.exists(path + "-wal") or os.path.exists(path + "-journal")


def file_times(path: str, *endings: str) -> list[object]:
    """Something that changes whenever one of these files of the database does."""
    times: list[object] = []
    for ending in endings:
        with suppress(FileNotFoundError):
            found = os.stat(path + ending)
            times.append((ending, found.st_ino, found.st_size, found.st_mtime_ns))
    return times


def beside(path: str, ending: str) -> FileIO:
    """Open a small file beside the database for writing in place, creating it if need be."""
    return FileIO(path + ending, "r+", opener=lambda name, flags: os.open(name, flags | os.O_CREAT, 0o666))


def copy(db: Connection, path: str) -> Connection:
    """Copy the database to `path`, and return the copy, open. It is consistent even if others write meanwhile."""
    target = connect(path)
    db.backup(target)
    return target


def writable(path: str) -> bool:
    return os.access(os.path.dirname(path), os.W_OK) and (not os.path.exists(path) or os.access(path, os.W_OK))


def can_read(db: Connection, seconds: float) -> bool:
    """Make a connection's first read. With WAL, no writer can block the reads that follow it."""
    with _waiting(db, seconds):
        return _unless_busy(db, "PRAGMA synchronous = FULL") and _unless_busy(db, "PRAGMA schema_version")


def begins(db: Connection) -> bool:
    return _unless_busy(db, "BEGIN IMMEDIATE")


def is_free(db: Connection) -> bool:
    """Whether a write could begin at once."""
    with _waiting(db, 0):
        if is_begun := begins(db):
            db.execute("ROLLBACK")
    return is_begun


def _unless_busy(db: Connection, statement: str) -> bool:
    try:
        db.execute(statement).fetchall()
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_PROTOCOL")):
            raise
        return False
    return True


@contextmanager
def _waiting(db: Connection, seconds: float) -> Iterator[None]:
    db.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
    try:
        yield
    finally:
        db.execute(f"PRAGMA busy_timeout = {PATIENCE_SECONDS * 1000:.0f}")


@contextmanager
def transaction(db: Connection, *, durable: bool = True) -> Iterator[None]:
    """Commit unless the block raises. Work that the next command would redo need not be durable."""
    begin(db, durable=durable)
    with db:
        yield


def begin(db: Connection, *, durable: bool = True) -> None:
    db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
    if sys.platform == "darwin":  # where a plain fsync leaves the data in the drive's cache
        db.execute("PRAGMA fullfsync = ON")
    db.execute("PRAGMA cache_size = -16000")  # so that a large import does not write its indexes again and again
    db.execute("BEGIN IMMEDIATE")


def note_scrub_due(db: Connection) -> None:
    """Note that a redaction needs a `scrub`. The note commits with the redaction, so a crash only delays the scrub."""
    db.execute("PRAGMA user_version = 1")


def is_scrub_due(db: Connection) -> bool:
    return bool(db.execute("PRAGMA user_version").fetchone()[0])


def scrub(db: Connection, seconds: float) -> None:
    """Rewrite the database and empty its journal, so that no free page holds redacted text.

    The journal cannot be emptied under a reader. If one stays for more than these seconds, the scrub is still due.
    """
    db.executescript("PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY")
    with _waiting(db, seconds):
        is_blocked = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    if not is_blocked:
        db.execute("PRAGMA user_version = 0")


def first_damage(db: Connection) -> str | None:
    """What SQLite finds wrong with the file, having read all of it."""
    [(found,)] = db.execute("PRAGMA integrity_check(1)")
    return None if found == "ok" else str(found).splitlines()[-1]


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
    return BadUsage("store-read-only", f"Cannot write the ledger {path}.", f"Allow writes to {folder}. {_IN_A_SANDBOX}")


def damaged(path: str, cause: object) -> LedgerError:
    return BadUsage("store-damaged", f"The ledger {path} is damaged: {cause}.", DAMAGED_FIX)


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
    return damaged(path, error)
