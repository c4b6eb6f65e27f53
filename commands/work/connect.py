"""Connecting to the database. A writer waits until it can be read; a reader finds a way to read it at once."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from xledger.commands.adapters.caller import Caller
from xledger.commands.work import write_mark
from xledger.commands.work.project import Project
from xledger.ledger.errors import Overtaken
from xledger.ledger.store import database

_ATTEMPTS = 10
_GLANCE_SECONDS = 0.2
"""Every process that closes the database last locks it for a moment. This is cheaper than copying it for that."""


@contextmanager
def connected(caller: Caller, verb: str | None = None, *, streams: bool = False) -> Iterator[Project]:
    """Open the database as it is: for `verb` to write, or with no verb, to read. `open.read` explains `streams`."""
    path = caller.checkout.database
    writable = database.writable(path) and (not os.path.exists(path + "-turn") or database.writable(path + "-turn"))
    if verb and not writable:
        raise database.not_writable(path)
    _require_not_emptied(path)
    with database.explained(path), closing(Project(caller, verb, writable=writable)) as project:
        if verb:
            project.db = database.connect(path)
            project.lock.wait_until(lambda: database.can_read(project.db, _GLANCE_SECONDS), "patiently")
            yield project
        elif writable or streams or caller.was_overtaken or database.has_journal(path):
            _connect_reader(project)
            yield project
        else:
            with _unlocked(project):
                yield project


def _require_not_emptied(path: str) -> None:
    """SQLite takes an empty file for a new database. The write marks show that this one has been used."""
    marks = path + write_mark.ENDING
    if not os.path.exists(path):
        with suppress(OSError):
            os.unlink(marks)
    elif os.path.exists(marks) and os.path.getsize(path) <= 1:
        raise database.damaged(path, "the file is empty")


def _connect_reader(project: Project) -> None:
    path = project.checkout.database
    for _ in range(_ATTEMPTS):
        if project.writable or database.has_journal(path):
            if _connect_in_place(project) or _copy_files(project):
                return
        else:
            with suppress(Overtaken):
                with _unlocked(project):
                    project.use_copy()
                return
    raise Overtaken


def _connect_in_place(project: Project) -> bool:
    path = project.checkout.database
    project.close()
    is_in_use = database.has_journal(path)
    db = database.connect(path) if project.writable else database.connect_read_only(path)
    try:
        if is_open := _opens_in_time(db) if is_in_use else _opens(db):
            project.db = db
    except sqlite3.OperationalError:
        if project.writable:
            raise
        return False  # the last writer is removing the journal, or left only part of it
    return is_open


def _opens(db: sqlite3.Connection) -> bool:
    """Make the first read. If that fails, the connection is closed."""
    with ExitStack() as stack:
        stack.callback(db.close)
        if is_open := database.can_read(db, _GLANCE_SECONDS):
            stack.pop_all()
    return is_open


def _opens_in_time(db: sqlite3.Connection) -> bool:
    """As `_opens`, in a thread that can be left behind.

    If a process was suspended as it set up the journal's index, SQLite retries for ten seconds, whatever its timeout.
    """
    from threading import Thread

    outcome: list[bool | Exception] = []

    def run() -> None:
        try:
            outcome.append(_opens(db))
        except Exception as error:
            outcome.append(error)

    def close_later() -> None:
        thread.join()
        db.close()

    (thread := Thread(target=run, daemon=True)).start()
    thread.join(3 * _GLANCE_SECONDS)
    if not outcome:
        Thread(target=close_later, daemon=True).start()
        return False
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]


def _copy_files(project: Project) -> bool:
    """For a database that SQLite will not let us read, as when a process was suspended while it was closing it."""
    from xledger.commands.adapters import raw_copy

    path = project.checkout.database
    project.close()
    before = database.file_times(path, "", "-wal", "-journal")
    with raw_copy.of_database(path) as copy:
        if database.file_times(path, "", "-wal", "-journal") != before:
            return False
        project.db = database.connect(copy)
        with closing(project.db):
            project.use_copy()
    return True


@contextmanager
def _unlocked(project: Project) -> Iterator[None]:
    """Read a database that nobody has open, and beside which we cannot make the files that locking needs.

    Nothing keeps a writer from changing it meanwhile. If one does, whatever was read is void, errors included.
    """
    path = project.checkout.database
    before = database.file_times(path, "")
    if database.has_journal(path):
        raise Overtaken
    project.close()
    project.db = database.connect_read_only(path, immutable=True)
    with project.void_unless(lambda: database.file_times(path, "") == before):
        yield
