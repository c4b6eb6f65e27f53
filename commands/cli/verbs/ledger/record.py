from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.store.file_states import listing, remedies
from xledger.commands.services.store.record import record_edits
from xledger.ledger.wording import counted


@verb("ledger:record", takes_actor=True)
def record(caller: Caller) -> Reply:
    """Record every file that was edited, added or moved by hand. Exits 1 if a file is unreadable."""
    result = record_edits(caller)
    done = f"Recorded {counted(len(result.recorded), 'change')}." if result.recorded else "No-op: nothing to record."
    lines = [done, *listing(result.recorded), *listing(result.left), *remedies(result.left)]
    return Reply(result.as_json(), "\n".join(lines), 0 if result.ok else 1)
