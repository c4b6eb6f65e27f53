"""The session of a `drive`, which all of its agents act as."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from xledger.commands.adapters import clock, host_processes
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.noted_sessions import NotedSessions
from xledger.commands.services.hosts import usage
from xledger.commands.services.sessions import host_events
from xledger.commands.work.open import has_ledger
from xledger.ledger.errors import LedgerError
from xledger.ledger.lease.host_sessions import HostSession
from xledger.ledger.lease.owners import DRIVE, host_owner


@contextmanager
def session_of_drive(caller: Caller) -> Iterator[Caller]:
    """A caller with a session: its own, or one that lasts as long as this process.

    The drive is noted like a host. So the lease stays while it runs, even if the host that started it ends.
    """
    own_id, noted, lent = DRIVE + os.urandom(8).hex(), NotedSessions(caller.checkout), caller.session
    session = HostSession(
        own_id, "drive", lent or own_id, clock.now().timestamp(), caller.checkout.root, host_processes.own()
    )
    driver = caller._replace(given_session=session.owner, given_actor=caller.actor)
    if has_ledger(caller.checkout):  # or the note would be all that a mistaken command leaves behind
        noted.put(session)
    try:
        yield driver
    finally:
        if not lent:
            with suppress(LedgerError):
                host_events.ended(driver._replace(named_session=own_id), "finished")
        noted.forget(session)


def count_tokens(driver: Caller, scope: str, phase: str, host: str = "", raw_id: str = "") -> None:
    """Count those of a phase's agents that the hook has not: because they were killed, or it never ran for them.

    `host` and `raw_id` are those of an agent that the drive has started itself.
    """
    noted = NotedSessions(driver.checkout)
    agents = [each for each in noted.all() if each.owner == driver.session and each.phase == (scope, phase)]
    if (started := host_owner(host, raw_id)) and noted.get(started) is None:
        unseen = HostSession(started, host, driver.session or "", clock.now().timestamp(), driver.checkout.root)
        usage.record(driver, unseen._replace(phase=(scope, phase)))
    for agent in agents:
        noted.put(agent._replace(ended=agent.ended or "exited"))
        usage.record(driver, agent)  # the host may have written its last reply only after the hook had run
