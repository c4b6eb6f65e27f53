"""What happens to the lease and the ritual when an agent host starts, compacts or ends a session.

A sandbox may keep the ledger read-only. Then nothing is recorded, and the agent still gets its briefing.
"""

import os
from contextlib import suppress
from datetime import timedelta
from itertools import islice

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.noted_sessions import NotedSessions
from xledger.commands.services.hosts import usage
from xledger.commands.services.service import service
from xledger.commands.services.sessions.running import running_scopes
from xledger.commands.services.sessions.targets import checkout_around
from xledger.commands.work.changes import Changes
from xledger.commands.work.local import leases, local_events, snapshots
from xledger.commands.work.local.host_liveness import is_over
from xledger.commands.work.open import read, recording
from xledger.commands.work.project import Project
from xledger.ledger.errors import LedgerError
from xledger.ledger.lease import gate
from xledger.ledger.lease.host_sessions import is_last
from xledger.ledger.lease.rules import release
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.ritual.rules import interrupt

_SCOPES_NAMED = 5
_REMEMBERED = timedelta(days=30)
"""How long a session can be resumed as the owner that it was."""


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
    session, noted = _session_of(caller), NotedSessions(caller.checkout).get(caller.named_session or "")
    is_first_start = is_first_start and not (noted and noted.is_successor)
    with read(caller) as project:
        with suppress(LedgerError), recording(project, session) as work:
            leases.release_if_abandoned(work)
            if _is_owner_or_free(work, session):
                ritual = snapshots.latest(project, "ritual")
                local_events.extend(work, "ritual", interrupt(ritual, session, is_first_start=is_first_start))
        briefing = _briefing(project, session)
    if is_first_start:
        _tidy_up(caller)
    return briefing


@service
def ended(caller: Caller, reason: str) -> None:
    """Release each lease of the session's owner, unless another session acts as that owner. Then count its tokens."""
    noted = NotedSessions(caller.checkout)
    session = noted.get(caller.named_session) if caller.named_session else None
    if session:
        noted.put(session._replace(ended=reason))
    if session is None or is_last(session, noted.all(), is_over):
        _release_all(caller)
    if session:
        usage.record(caller, session)


def _release_all(caller: Caller) -> None:
    """A subagent may have claimed a worktree of its own, or the session may have moved into one."""
    owner = _session_of(caller)
    with read(caller) as project:
        worktrees = leases.worktrees_behind(project, owner)
    for checkout in (caller.checkout, *filter(None, map(checkout_around, filter(os.path.isdir, worktrees)))):
        with (
            suppress(LedgerError),
            read(caller._replace(checkout=checkout)) as project,
            recording(project, owner) as work,
        ):
            if _is_owner_or_free(work, owner):
                leases.record(work, release(gate.live(leases.current(project), work.now), owner, work.now))


def _tidy_up(caller: Caller) -> None:
    """Give the sessions that are over their last count of tokens, and forget those that are long gone."""
    noted, too_old = NotedSessions(caller.checkout), (clock.now() - _REMEMBERED).timestamp()
    for session in noted.all():
        if session.seen < too_old and (session.process is None or is_over(session)):
            noted.forget(session)
        elif not (session.is_counted or session.is_subagent) and is_over(session):
            usage.record_at_last(caller, session)


def _session_of(caller: Caller) -> str:
    assert caller.given_session, "the session is the one that the host names, never one from the environment"
    return caller.given_session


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
