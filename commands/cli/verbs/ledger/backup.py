import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.out_files import new_file, unfinished
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.ledger._exchange import out_option, path_argument
from xledger.commands.services.store import exchange
from xledger.ledger.wording import counted


@verb("ledger:backup", "--out ledger-backup.db")
@path_argument
@out_option
def backup(caller: Caller, path: str | None, out: str | None) -> Reply:
    """Copy the database to a new FILE. It is safe to run while others write."""
    path = path or out
    if not path:
        raise click.UsageError("Name the file.")
    with unfinished(new_file(path)) as temporary:
        count = exchange.backup(caller, temporary)
    return Reply({"out": path, "events": count}, f"Copied {counted(count, 'event')} to {path}")
