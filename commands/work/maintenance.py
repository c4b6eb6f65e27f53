"""Rare work on the database itself: making, upgrading and moving it."""

import os
from contextlib import suppress

from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.work import outbox, write_mark
from xledger.commands.work.connect import connected
from xledger.commands.work.project import Project
from xledger.commands.work.replication.publish import WRITE_ALL_EVENT_FILES
from xledger.ledger.errors import BadUsage
from xledger.ledger.store import database, event_files, integrity, log
from xledger.migrations import blank
from xledger.projections import search, tables
from xledger.projections.read import known_findings

_NAME_THE_INSTANCE = "INSERT INTO instance SELECT lower(hex(randomblob(6))) WHERE NOT EXISTS (SELECT 1 FROM instance)"


def prepare(project: Project, loose: Checkout | None, *, repair: bool) -> None:
    """Create or upgrade the database, and take over the `loose` one that the project had before it was in git.

    The caller holds the write lock, or is a reader with a copy of its own.
    """
    if repair or not database.is_current(project.db):
        _migrate(project)
    if loose and os.path.exists(loose.database):
        _absorb(project, loose)


def _migrate(project: Project) -> None:
    """Create the schema, or upgrade it and replay the read tables. Either is all or nothing."""
    if database.revision(project.db) is None:
        _create(project)
        return
    from xledger.migrations import runner

    with runner.schema_change(project.db) as connection:
        runner.upgrade(connection)
        if fault := integrity.first_fault(project.db) or integrity.first_misplaced(project.db):
            message = f"The log is damaged at event {fault.event}: {fault.cause}."
            raise BadUsage("store-damaged", message, database.DAMAGED_FIX)
        runner.recreate(connection, tables.READ_TABLES)
        search.rebuild(project.db)
        known_findings.clear(project.db)
        project.db.execute(_NAME_THE_INSTANCE)
        tables.refresh(project.db, tables.replay(project.db))
        # If the log's tail was cut, the event files that are still there bring it back.
        project.db.execute("DELETE FROM event_files WHERE position > ?", (log.count(project.db),))
        project.db.execute("DELETE FROM event_origins WHERE position > ?", (log.count(project.db),))
        project.db.execute("DELETE FROM memos WHERE key IN ('shards', 'absent', ?)", (log.SHELVED_ROWS,))
        event_files.index_after(project.db, 0)


def _create(project: Project) -> None:
    db = project.db
    if db.execute("SELECT 1 FROM sqlite_master").fetchone():
        message = f"{project.checkout.database} is another program's database."
        raise BadUsage("not-a-ledger", message, "Point XLEDGER_DB at a ledger, or at a new file.")
    database.prefer_wal(db)
    with database.transaction(db):
        for statement in blank.statements():
            db.execute(statement)
        search.rebuild(db)
        db.execute(_NAME_THE_INSTANCE)


def _absorb(project: Project, loose: Checkout) -> None:
    """Move a ledger from `.deft/` into git's directory. It only adds missing events, so a crash can be retried.

    A reader that cannot have both locks at once gathers the events in its own copy, and leaves the move to another.
    """
    with (
        connected(project.caller._replace(checkout=loose), project.verb) as old,
        old.write_lock() if project.verb else old.lock_if_free(),
    ):
        if project.is_copy or not old.has_write_lock:
            project.use_copy()
            old.use_copy()
        if not database.is_current(old.db):
            _migrate(old)
        if not project.is_copy:
            outbox.recover(old)
        with database.transaction(project.db):
            if not log.count(project.db):
                project.db.execute("UPDATE instance SET id = ?", (old.instance,))
            added = log.append(project.db, log.select(old.db, "ORDER BY position"))
            tables.refresh(project.db, map(project.stream, {event.stream for event in added}))
            event_files.index_after(project.db, 0)
            project.cache.set(WRITE_ALL_EVENT_FILES, True)
            memos = [(project.checkout.name, *row) for row in old.db.execute("SELECT key, value FROM memos")]
            project.db.executemany("REPLACE INTO memos VALUES (?, ?, ?)", memos)
    if project.is_copy:
        return
    for ending in ("", "-wal", "-shm", "-turn", "-holder", write_mark.ENDING):
        with suppress(FileNotFoundError):
            os.unlink(loose.database + ending)
    project.warn(f"The project is now in git, so its ledger moved to {project.checkout.database}.")


def blank_project(caller: Caller) -> Project:
    """An empty ledger in memory, which the caller must close."""
    project = Project(caller, writable=False)
    project.db, project.is_copy = database.connect(":memory:"), True
    _migrate(project)
    return project
