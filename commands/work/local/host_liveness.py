"""Whether an agent's host has ended, as far as this machine can tell."""

from xledger.commands.adapters import host_processes, transcripts
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.noted_sessions import NotedSessions
from xledger.ledger.lease import host_sessions
from xledger.ledger.lease.host_sessions import HostSession


def is_over(session: HostSession) -> bool:
    if session.ended:
        return True
    if session.runs_twice or not (session.process and host_processes.has_exited(session.process)):
        return False
    return not session.in_daemon or transcripts.is_between_turns(session.transcript)


def has_left(checkout: Checkout, owner: str) -> bool:
    noted = NotedSessions(checkout)
    own = noted.get(owner)
    return own is not None and is_over(own) and host_sessions.has_left(owner, noted.all(), is_over)
