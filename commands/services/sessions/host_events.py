"""What happens to the lease and the ritual when an agent host starts, compacts or ends a session.

A sandbox may keep the ledger read-only. Then nothing is recorded, and the agent still gets its briefing.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import NamedTuple

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import service
from xledger.commands.services.sessions.running import running_scopes
from xledger.commands.work.changes import Changes
from xledger.commands.work.local import leases, local_events, snapshots
from xledger.commands.work.open import locked, read
from xledger.commands.work.project import Project
from xledger.ledger.errors import LedgerError
from xledger.ledger.lease import gate
from xledger.ledger.lease.rules import release
from xledger.ledger.ritual.rules import interrupt

_SCOPES_NAMED = 5


class Briefing(NamedTuple):
    """What an agent with no context needs to know."""

    session: str
    occupant: str | None
    """The owner of the worktree's lease, if that lease keeps this session out."""
    needs_ritual: bool
    """Whether the session could write here once it has run the ritual."""
    running: list[str]
    """The first few scopes that are running here."""


@service
def context_lost(caller: Caller, *, is_first_start: bool) -> Briefing:
    """The agent has been started, resumed or compacted. Mark the ritual for a re-arm, and say where things stand."""
    session = _session_of(caller)
    with read(caller) as project:
        with suppress(LedgerError), _recording(project, session) as work:
            if _is_owner_or_free(work, session):
                ritual = snapshots.latest(project, "ritual")
                local_events.extend(work, "ritual", interrupt(ritual, session, is_first_start=is_first_start))
        return _briefing(project, session)


@service
def ended(caller: Caller) -> None:
    """Release the lease, if the session owns a live one."""
    session = _session_of(caller)
    with read(caller) as project, suppress(LedgerError), _recording(project, session) as work:
        if _is_owner_or_free(work, session):
            leases.record(work, release(gate.live(leases.current(project), work.now), session, work.now))


def _session_of(caller: Caller) -> str:
    assert caller.given_session, "the session is the one that the host names, never one from the environment"
    return caller.given_session


@contextmanager
def _recording(project: Project, session: str) -> Iterator[Changes]:
    with locked(project, "briefly"):
        work = Changes(project, session, session)
        yield work
        work.commit()


def _is_owner_or_free(work: Changes, session: str) -> bool:
    """Another agent's coming and going must not disturb the one that holds the lease."""
    lease = gate.live(leases.current(work.project), work.now)
    return lease is None or gate.role(lease, session, work.now) == "owner"


def _briefing(project: Project, session: str) -> Briefing:
    now = clock.now()
    lease = gate.live(leases.current(project), now)
    occupant = lease["session_id"] if lease and gate.role(lease, session, now) == "stranger" else None
    needs_ritual = occupant is None and leases.ritual_lapse(project, now, gated=True, caller=session) is not None
    running = [scope.name for scope in islice(running_scopes(project, session), _SCOPES_NAMED)]
    return Briefing(session, occupant, needs_ritual, running)
