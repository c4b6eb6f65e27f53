from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.store import file_states
from xledger.commands.services.store import status as comparing
from xledger.ledger.wording import counted


@verb("status")
@as_of_option
def status(caller: Caller, as_of: str | None) -> Reply:
    """Show the ledger's totals, and every file that differs from it. With --as-of, no files are compared."""
    found = comparing.status(caller, as_of)
    totals = " ".join(f"{folder}={count}" for folder, count in found.folder_totals.items())
    lines = [f"{counted(found.scopes, 'scope')}: {totals}", f"{counted(found.events, 'event')} in {found.database}"]
    lines += [f"conflict: {name} (see xledger ledger:conflicts)" for name in found.conflicts]
    if found.files:
        lines += file_states.listing(found.files) + file_states.remedies(found.files)
    elif not as_of:
        lines.append("Every file matches the ledger.")
    return Reply(found.as_json(), "\n".join(lines))
