"""Whether an agent's host has ended, as far as this machine can tell."""

from typing import TYPE_CHECKING

from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.noted_sessions import NotedSessions

if TYPE_CHECKING:
    from xledger.ledger.lease.host_sessions import HostSession


def is_over(session: "HostSession") -> bool:
    if session.ended:
        return True
    from xledger.commands.adapters import host_processes, transcripts  # psutil is slow to import

    if session.runs_twice or not (session.process and host_processes.has_exited(session.process)):
        return False
    return not session.in_daemon or transcripts.is_between_turns(session.transcript)


def has_left(checkout: Checkout, owner: str) -> bool:
    noted = NotedSessions(checkout)
    if not ((own := noted.get(owner)) and is_over(own)):
        return False
    from xledger.ledger.lease import host_sessions

    return host_sessions.has_left(owner, noted.all(), is_over)
