"""Making the note of a session that starts, or that the hook meets for the first time: its process, and its owner."""

from xledger.commands.adapters import clock, environment, host_processes, transcripts
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.noted_sessions import NotedSessions
from xledger.commands.work.local.host_liveness import is_over
from xledger.ledger.lease import host_sessions, identity
from xledger.ledger.lease.host_sessions import HostSession, Process


def started(
    checkout: Checkout, host: str, session_id: str, cwd: str, start: str | None, known: HostSession | None
) -> HostSession:
    """`start` is the host's word for why it starts, and `known` any earlier note. A session that it replaces ends."""
    noted, now = NotedSessions(checkout), clock.now().timestamp()
    others = [each for each in noted.all() if each.id != session_id]
    process, in_daemon = host_processes.host_of_hook(host)
    process = _terminal(cwd, others) if in_daemon else process
    session = HostSession(
        session_id,
        host,
        owner=session_id,
        seen=now,
        worktree=checkout.root,
        process=process,
        in_daemon=in_daemon,
        runs_twice=known is not None and _runs_elsewhere(known, process),
        inherited=environment.variable(identity.VARIABLE).strip(),
        forked_at=now if start == "fork" else known.forked_at if known else 0,
    )
    if driver := identity.handed_down(environment.variables()):
        phase = (environment.variable("XLEDGER_SCOPE"), environment.variable("XLEDGER_PHASE"))
        return session._replace(owner=driver, phase=phase)
    cleared = host_sessions.cleared_by(session, start, others)
    replaced = [cleared] if cleared else _left_behind(session, others) if start else []
    for each in replaced:
        noted.put(each._replace(ended="replaced"))
    if cleared:
        return session._replace(owner=cleared.owner)
    going_on = (each for each in others if each not in replaced and not is_over(each))
    return session._replace(owner=host_sessions.owner_on_return(known, going_on)) if known else session


def _runs_elsewhere(known: HostSession, process: Process | None) -> bool:
    if known.ended or known.process is None:
        return False
    return known.runs_twice or not ((process and process.is_same(known.process)) or is_over(known))


def _terminal(cwd: str, others: list[HostSession]) -> Process | None:
    """Codex's server outlives its terminals, and does not say which asked for a session. None if there is doubt."""
    terminals = list(host_processes.codex_terminals(cwd))
    taken = [each.process for each in others if each.process and not each.ended]
    likely = [each for each in terminals if not any(map(each.is_same, taken))] or terminals
    return likely[0] if len(likely) == 1 else None


def _left_behind(session: HostSession, others: list[HostSession]) -> list[HostSession]:
    """Codex's server tells the hook only a minute later that a terminal has gone on to another session."""
    if not (session.in_daemon and session.process):
        return []
    earlier = (each for each in others if not each.ended and host_sessions.is_in_same_place(each, session))
    return [each for each in earlier if transcripts.is_between_turns(each.transcript)]
