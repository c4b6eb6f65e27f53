"""Running the user's own commands, such as tests and agents, while keeping the caller's lease alive."""

import os
from collections.abc import Mapping
from contextlib import suppress

from xledger.commands.adapters import processes
from xledger.commands.adapters.caller import Caller
from xledger.commands.work.local import leases
from xledger.commands.work.write import write_local
from xledger.ledger.errors import LedgerError


def run(
    caller: Caller,
    command: str | list[str],
    log: str,
    limit: float,
    variables: Mapping[str, str] = {},
    folder: str | None = None,
    stdin: str = os.devnull,
) -> processes.Ran:
    """Do not hold the write lock around this: the command may run xledger itself."""

    def renew_lease() -> None:
        with suppress(LedgerError), write_local(caller, "occupancy:heartbeat") as work:
            leases.note_activity(work, caller.session)

    return processes.run(
        caller.checkout, command, log, limit, variables, renew_lease, folder, stdin, caller.is_cancelled
    )
