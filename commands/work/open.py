"""Opening a ledger: find it, finish the file writes that a crash left, and import new event files."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from xledger.commands.adapters import environment
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.locate import LOOSE_DATABASE
from xledger.commands.work import outbox
from xledger.commands.work.project import Project, connected
from xledger.commands.work.replication import checkout_events
from xledger.ledger.errors import BadUsage, LedgerError
from xledger.ledger.store import database


def has_ledger(checkout: Checkout) -> bool:
    return (
        os.path.exists(checkout.database) or _loose_ledger(checkout) is not None or checkout_events.has_folder(checkout)
    )


@contextmanager
def read(caller: Caller, *, create: bool = False, repair: bool = False) -> Iterator[Project]:
    """Open the caller's ledger. `create` makes one if there is none, and `repair` first rebuilds the read tables."""
    checkout = caller.checkout
    loose = _loose_ledger(checkout)
    if not (create or has_ledger(checkout)):
        raise BadUsage("no-ledger", f"{checkout.root} has no ledger yet.", "xledger init")
    connect = connected
    if not os.path.exists(checkout.database) and not _make_home(checkout.database):
        if loose:
            caller, loose = caller._replace(checkout=loose), None
        elif checkout_events.has_folder(checkout):
            from xledger.commands.work.maintenance import blank_project as connect
        else:
            raise database.not_writable(checkout.database)
    with connect(caller) as project, ExitStack() as stack:
        if not database.is_current(project.db) or loose or repair:
            from xledger.commands.work import maintenance

            maintenance.prepare(project, loose, repair=repair)
        _recover_if_possible(project)
        if unseen := checkout_events.unseen(project):
            if not project.writable:
                project.db = stack.enter_context(closing(database.copy(project.db, ":memory:")))
            checkout_events.import_events(project, unseen)
        project.scrub_if_due()
        try:
            yield project
        except LedgerError:
            project.scrub_if_due()  # a refused command may have pulled a redaction
            raise
        project.scrub_if_due()


@contextmanager
def locked(project: Project) -> Iterator[None]:
    """Hold the write lock, having finished any file writes that an earlier command left undone."""
    if not project.writable:
        raise database.not_writable(project.checkout.database)
    with database.explained(project.checkout.database), project.write_lock():
        outbox.recover(project)
        yield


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


def _recover_if_possible(project: Project) -> None:
    if project.writable and outbox.pending(project):
        try:
            with project.write_lock():
                outbox.recover(project)
        except LedgerError as error:
            project.warn(error.message)
