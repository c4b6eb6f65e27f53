"""Opening a ledger: find it, finish the file writes that a crash left, and import new event files."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import TYPE_CHECKING

from xledger.commands.adapters import environment
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.locate import LOOSE_DATABASE
from xledger.commands.work import outbox
from xledger.commands.work.connect import connected
from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.standing.branch_changes import follow_commits
from xledger.commands.work.standing.shelved import hide_shelved
from xledger.ledger.errors import BadUsage, LedgerError
from xledger.ledger.formats.paths import FOLDERS, LAYOUTS
from xledger.ledger.store import database
from xledger.ledger.store.lock import Wait

if TYPE_CHECKING:
    from xledger.commands.work.changes import Changes


def has_ledger(checkout: Checkout) -> bool:
    return (
        os.path.exists(checkout.database) or _loose_ledger(checkout) is not None or checkout_events.has_folder(checkout)
    )


@contextmanager
def read(caller: Caller, *, streams: bool = False) -> Iterator[Project]:
    """One snapshot of the ledger, with the files as its last command leaves them. It waits for no writer.

    A service that `streams` passes on what it reads as it goes, so it cannot be run again if it is overtaken.
    """
    with (
        opened(caller, streams=streams) as project,
        # The writers that overtook the last attempt are getting on, so the lock will soon be free for a moment.
        project.lock_if_free("briefly") if caller.was_overtaken else nullcontext(),
    ):
        is_stuck = not _recover_if_possible(project)
        with _snapshot(project, with_due_files=not is_stuck):
            hide_shelved(project)
            yield project


@contextmanager
def opened(
    caller: Caller, verb: str | None = None, *, create: bool = False, repair: bool = False, streams: bool = False
) -> Iterator[Project]:
    """Open the caller's ledger for `verb` to write, or with no verb, to read.

    `create` makes one if there is none, and `repair` first rebuilds the read tables.
    """
    checkout = caller.checkout
    loose = _loose_ledger(checkout)
    if checkout.may_be_sparse:
        _require_ledger_on_disk(checkout)
    if not (create or has_ledger(checkout)):
        raise BadUsage("no-ledger", f"{checkout.root} has no ledger yet.", "xledger init")
    is_homeless = not os.path.exists(checkout.database) and not _make_home(checkout.database)
    if is_homeless and loose:
        caller, loose, is_homeless = caller._replace(checkout=loose), None, False
    if is_homeless and (verb or not checkout_events.has_folder(checkout)):
        raise database.not_writable(checkout.database)
    with closing(_in_memory(caller)) if is_homeless else connected(caller, verb, streams=streams) as project:
        if not database.is_current(project.db) or loose or repair:
            from xledger.commands.work import maintenance

            with _allowed_to_change(project):
                maintenance.prepare(project, loose, repair=repair)
        _import_new_event_files(project)
        follow_commits(project)
        project.cache.save()
        project.scrub_if_due()
        try:
            yield project
        except LedgerError:
            _tidy(project)  # a refused command may have pulled a redaction
            raise
        _tidy(project)


@contextmanager
def locked(project: Project, wait: Wait = "patiently") -> Iterator[None]:
    """Hold the write lock, having finished any file writes that an earlier command left undone.

    A reader that has something to record calls this too. It then sees the present, and no longer its snapshot.
    """
    if not project.writable:
        raise database.not_writable(project.checkout.database)
    if project.is_copy:
        raise project.lock.busy()
    _end_snapshot(project)
    with database.explained(project.checkout.database), project.write_lock(wait):
        outbox.recover(project)
        yield


@contextmanager
def recording(project: Project, session: str) -> Iterator["Changes"]:
    """For the hook: record local events in a ledger that is open already, without loading all that a verb needs.

    It raises `Busy` rather than wait for a writer that has stalled.
    """
    from xledger.commands.work.changes import Changes

    with locked(project, "briefly"):
        work = Changes(project, session, session)
        yield work
        work.commit()


@contextmanager
def _snapshot(project: Project, *, with_due_files: bool) -> Iterator[None]:
    project.db.execute("BEGIN")
    project.cache.is_deferred, project.in_snapshot = True, {}
    try:
        # This first read fixes the snapshot.
        if (writes := list(outbox.due(project))) and with_due_files:
            from xledger.commands.work import due_files

            project.checkout = due_files.laid_over(project.checkout, writes)
        yield
    finally:
        _end_snapshot(project)


def _end_snapshot(project: Project) -> None:
    project.cache.is_deferred, project.in_snapshot = False, None
    if project.db.in_transaction:
        project.db.execute("END")  # not a rollback, which would drop temporary tables
    if project.checkout is not project.caller.checkout:
        project.checkout = project.caller.checkout
        project.cache.discard()  # it describes files that are not on disk yet


@contextmanager
def _allowed_to_change(project: Project) -> Iterator[None]:
    """A writer waits for the lock. A reader that cannot have it at once makes the change in a copy of its own."""
    with project.write_lock() if project.verb else project.lock_if_free():
        if not project.has_write_lock:
            project.use_copy()
        yield


def _import_new_event_files(project: Project) -> None:
    # A file can look new because its command committed while the folder was being listed. A second look knows it.
    if (first := checkout_events.unseen(project)) and set(first).intersection(checkout_events.unseen(project)):
        with _allowed_to_change(project):
            checkout_events.import_events(project, checkout_events.unseen(project))


def _tidy(project: Project) -> None:
    project.cache.save()
    project.scrub_if_due()


def _require_ledger_on_disk(checkout: Checkout) -> None:
    """Files that a sparse checkout leaves out would be taken for missing, and their project for a new one."""
    from xledger.commands.adapters import git_sparse

    has_briefs = any(all(checkout.has(f"{top}/{each}") for each in FOLDERS) for top in LAYOUTS)
    if not (has_briefs and checkout_events.has_folder(checkout)):
        below = "" if has_ledger(checkout) else "**/"
        git_sparse.require_present(checkout, [f":(glob){below}{each}/**" for each in (*LAYOUTS, ".xledger")])


def _in_memory(caller: Caller) -> Project:
    """For a reader in a place that has no database and cannot be given one."""
    from xledger.commands.work.maintenance import blank_project

    return blank_project(caller)


def _loose_ledger(checkout: Checkout) -> Checkout | None:
    """The ledger that the project kept before it was put into git."""
    path = os.path.normpath(checkout.full(LOOSE_DATABASE))
    if path == checkout.database or environment.variable("XLEDGER_DB") or not os.path.exists(path):
        return None
    return Checkout(checkout.root, path, ".", None)


def _make_home(path: str) -> bool:
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
    except OSError:
        return False
    return database.writable(path)


def _recover_if_possible(project: Project) -> bool:
    """Finish a dead command's file writes, unless the lock is busy. Returns False if they were tried and failed."""
    if project.writable and outbox.pending(project):
        try:
            with database.explained(project.checkout.database), project.lock_if_free() as is_locked:
                if is_locked:
                    outbox.recover(project)
        except LedgerError as error:
            project.warn(error.message)
            return False
    return True
