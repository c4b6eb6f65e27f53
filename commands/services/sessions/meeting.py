"""Noting each host session that the hook meets, and settling whose it is. `ledger/lease/identity.py` says why."""

from typing import NamedTuple

from xledger.commands.adapters import clock, environment
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.noted_sessions import NotedSessions
from xledger.ledger.lease import gate, host_sessions, identity
from xledger.ledger.lease.host_sessions import HostSession, Process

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


def expect_subagent(checkout: Checkout, arrival: Arrival, call_id: str) -> None:
    """The next session to appear without a start is taken for the subagent that this one is spawning."""
    if arrival.host in _SAYS_NO_PARENT:
        NotedSessions(checkout).expect_subagent(_met(checkout, arrival)._replace(seen=clock.now().timestamp()), call_id)


def _met(checkout: Checkout, arrival: Arrival) -> HostSession:
    noted, driver = NotedSessions(checkout), identity.handed_down(environment.variables())
    known = noted.get(arrival.id)
    if known and (arrival.is_end or (not (known.ended or arrival.start) and driver in (None, known.owner))):
        if arrival.transcript not in ("", known.transcript):  # as it resumes, Gemini CLI names one that it then drops
            noted.put(known := known._replace(transcript=arrival.transcript))
        return known
    now, parent = clock.now().timestamp(), None
    if arrival.parent:
        parent = _met(checkout, arrival._replace(id=arrival.parent, parent=None, start=None))
    elif not (known or arrival.start or arrival.is_end):
        parent = noted.parent_expecting(arrival.host, since=now - gate.TTL.total_seconds())
    if parent:
        session = parent._replace(id=arrival.id, seen=now, is_subagent=True, transcript="")
    else:
        session = _started(checkout, arrival, known, driver, now)
    noted.put(session)
    return session


def _started(
    checkout: Checkout, arrival: Arrival, known: HostSession | None, driver: str | None, now: float
) -> HostSession:
    from xledger.commands.adapters import host_processes

    noted = NotedSessions(checkout)
    process, in_daemon = host_processes.host_of_hook(arrival.host)
    others = [each for each in noted.all() if each.id != arrival.id] if in_daemon or arrival.start else []
    session = HostSession(
        arrival.id,
        arrival.host,
        owner=driver or (known.owner if known and not known.phase else arrival.id),
        seen=now,
        worktree=checkout.root,
        process=_terminal(arrival, others) if in_daemon else process,
        in_daemon=in_daemon,
        transcript=arrival.transcript,
        inherited=environment.variable(identity.VARIABLE).strip(),
        forked_at=now if arrival.start == "fork" else known.forked_at if known else 0,
        is_subagent=bool(known and known.is_subagent),
        phase=(environment.variable("XLEDGER_SCOPE"), environment.variable("XLEDGER_PHASE")) if driver else (),
    )
    if not driver and (former := host_sessions.cleared_by(session, arrival.start, others)):
        noted.put(former._replace(ended="replaced"))
        return session._replace(owner=former.owner)
    if not arrival.is_end:
        _end_those_left_behind(noted, session, others)
    return session


def _terminal(arrival: Arrival, others: list[HostSession]) -> Process | None:
    """Codex's server outlives its terminals, and does not say which asked for a session. None if there is doubt."""
    from xledger.commands.adapters import host_processes

    terminals = list(host_processes.codex_terminals(arrival.cwd))
    taken = [each.process for each in others if each.process and not each.ended]
    likely = [each for each in terminals if not any(map(each.is_same, taken))] or terminals
    return likely[0] if len(likely) == 1 else None


def _end_those_left_behind(noted: NotedSessions, session: HostSession, others: list[HostSession]) -> None:
    """Codex's server tells the hook only a minute later that a terminal has gone on to another session."""
    if session.in_daemon and session.process:
        from xledger.commands.adapters.transcripts import is_between_turns

        for each in others:
            if not each.ended and host_sessions.is_in_same_place(each, session) and is_between_turns(each.transcript):
                noted.put(each._replace(ended="replaced"))
