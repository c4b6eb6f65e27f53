"""Noting each host session that the hook meets. `ledger/lease/identity.py` says why."""

from xledger.commands.adapters import clock, environment
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.noted_sessions import NotedSessions
from xledger.ledger.lease import identity
from xledger.ledger.lease.host_sessions import HostSession
from xledger.ledger.named_tuple import NamedTuple

_SAYS_NO_PARENT = ("cursor",)
"""The hosts whose subagents have an id of their own, and no link to their parent."""


class Arrival(NamedTuple):
    """What a host's call says about its session."""

    host: str
    id: str
    parent: str | None
    cwd: str
    transcript: str
    start: str | None
    """Why the session starts, such as `resume` or `clear`. None for a call that is no start."""
    is_end: bool = False


def owner_of(checkout: Checkout, arrival: Arrival) -> str:
    """The session that the call acts as."""
    return arrival.id if environment.variable("XLEDGER_HOOK_PROBE") else _met(checkout, arrival).owner


def expect_subagent(checkout: Checkout, arrival: Arrival, worktree: str, call_id: str) -> None:
    """The next session to appear there without a start is taken for it. An empty `worktree` stands for any."""
    if arrival.host in _SAYS_NO_PARENT:
        parent = _met(checkout, arrival)._replace(seen=clock.now().timestamp(), worktree=worktree)
        NotedSessions(checkout).expect_subagent(parent, call_id)


def _met(checkout: Checkout, arrival: Arrival) -> HostSession:
    noted = NotedSessions(checkout)
    known = noted.get(arrival.id)
    if known and _still_holds(known, arrival):
        # As it resumes, Gemini CLI names a transcript that it then drops.
        session = known._replace(transcript=arrival.transcript or known.transcript)
    elif parent := _parent_of(checkout, arrival, is_new=known is None):
        session = parent._replace(id=arrival.id, is_subagent=True, transcript="")
    else:
        from xledger.commands.services.sessions.starting import started

        session = started(checkout, arrival.host, arrival.id, arrival.cwd, arrival.start, known)
        session = session._replace(transcript=arrival.transcript)
    if session != known:
        noted.put(session)
    return session


def _still_holds(known: HostSession, arrival: Arrival) -> bool:
    if arrival.is_end:
        return True
    is_with_another_drive = identity.handed_down(environment.variables()) not in (None, known.owner)
    return not (known.ended or arrival.start or is_with_another_drive)


def _parent_of(checkout: Checkout, arrival: Arrival, *, is_new: bool) -> HostSession | None:
    if arrival.parent:
        return _met(checkout, arrival._replace(id=arrival.parent, parent=None, start=None))
    if is_new and arrival.host in _SAYS_NO_PARENT and not (arrival.start or arrival.is_end):
        return NotedSessions(checkout).parent_expecting(checkout.root, clock.now().timestamp())
    return None
