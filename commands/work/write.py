"""How a service writes to a ledger. It names its action, so no verb can write without a row in the gate table."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING

from xledger.commands.adapters import environment
from xledger.commands.adapters.caller import Caller
from xledger.commands.work.changes import Changes
from xledger.commands.work.local import leases
from xledger.commands.work.open import locked, opened, read
from xledger.commands.work.outcome import Outcome
from xledger.commands.work.project import Project
from xledger.commands.work.standing.shelved import hide_shelved
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger import lifecycle
from xledger.ledger.errors import GateRefusal, LedgerError
from xledger.ledger.gates import Gate
from xledger.ledger.store import database, notes

if TYPE_CHECKING:
    from xledger.commands.work.hub_sync import Link


@contextmanager
def write(
    caller: Caller,
    action: str,
    *,
    dry_run: bool = False,
    create: bool = False,
    repair: bool = False,
    warn_of_edits: bool = True,
) -> Iterator[UnitOfWork]:
    """A unit of work, which commits unless the block raises or this is a dry run.

    Where there is a hub, the block runs under the hub's lock too. A verb that lists the outside edits which it
    recorded turns `warn_of_edits` off.
    """
    outcome = Outcome()
    with (
        outcome.stated(),
        _steady(caller) if dry_run else _locked(caller, action, create=create, repair=repair) as project,
        nullcontext() if dry_run else _hub(project) as link,
    ):
        if not dry_run:
            hide_shelved(project)  # only now, since other writers and the hub may have added events
        work = UnitOfWork(project, project.actor, project.session)
        work.push = link.push if link else None
        with _gated(work, action, outcome, dry_run=dry_run):
            yield work
    if warn_of_edits and not dry_run:
        for state in work.outside_edits:
            caller.warn(f"Recorded an outside change. {state}")


@contextmanager
def write_local(caller: Caller, action: str, *, dry_run: bool = False, create: bool = False) -> Iterator[Changes]:
    """As `write`, for events that stay on this machine, such as leases and grants. The hub is not asked."""
    outcome = Outcome()
    with outcome.stated(), _steady(caller) if dry_run else _locked(caller, action, create=create) as project:
        if not dry_run:
            hide_shelved(project)
        work = Changes(project, project.actor, project.session)
        with _gated(work, action, outcome, dry_run=dry_run):
            yield work


@contextmanager
def preview(caller: Caller) -> Iterator[UnitOfWork]:
    """A unit of work that is never committed, for a verb that judges the files as they are and records nothing."""
    with _steady(caller) as project:
        yield UnitOfWork(project, project.actor, project.session)


@contextmanager
def _steady(caller: Caller) -> Iterator[Project]:
    with read(caller) as project, project.steady():
        yield project


@contextmanager
def _locked(caller: Caller, action: str, *, create: bool, repair: bool = False) -> Iterator[Project]:
    with opened(caller, action.partition(" (")[0], create=create, repair=repair) as project, locked(project):
        yield project


@contextmanager
def _gated(work: Changes, action: str, outcome: Outcome, *, dry_run: bool) -> Iterator[None]:
    """Ask the action's gates on the person and the lease, run the block, and commit."""
    try:
        lifecycle.require_caller(action, work.caller, lambda: leases.current(work.project), work.now)
        if Gate.LEASE in lifecycle.GATES[action]:
            leases.note_activity(work, work.project.session)
        yield
    except GateRefusal as refusal:
        if not dry_run:
            work.db.rollback()  # anything that was staged
            _count(work.project, refusal, action.partition(" ")[0])
        raise
    if not dry_run:
        outcome.commit(work)


def _hub(project: Project) -> AbstractContextManager["Link | None"]:
    if project.caller.offline or not environment.variable("XLEDGER_HUB"):
        return nullcontext()
    from xledger.commands.work.hub_sync import linked

    return linked(project)


def _count(project: Project, refusal: GateRefusal, verb: str) -> None:
    """Record the refusal for the process cost. If that fails, the refusal is still raised."""
    from xledger.commands.work.local import local_events
    from xledger.ledger.signal.events import Refused

    with suppress(LedgerError), database.explained(project.checkout.database):
        work = Changes(project, project.actor, project.session)
        with work.noting({notes.REFUSED_SCOPE: refusal.scope} if refusal.scope else {}):
            local_events.signal(work, Refused(refusal.code, verb))
        work.commit()
