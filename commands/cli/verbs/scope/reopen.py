import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import scope_argument
from xledger.commands.cli.output import Reply, moved
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes.reopen import reopen as reopen_scope
from xledger.ledger.scope.reopening import FOLDERS


@verb("scope:reopen", 'rate-limit --reason "The review asks for a test of bursts"', takes_actor=True)
@scope_argument
@click.option("--reason", required=True, help="Why, for the record.")
@click.option("--to", "folder", type=click.Choice(FOLDERS), default="active", help="Where it goes (active by default).")
@click.option("--force", is_flag=True, help="Go over the WIP cap, on record.")
def reopen(caller: Caller, scope: str, reason: str, folder: str, force: bool) -> Reply:
    """Take completed, failed or cancelled work back, for review comments or after a revert.

    Its criteria are open again, and keep their evidence. In active/, you hold it.
    """
    return moved("Reopened", reopen_scope(caller, scope, reason, folder, force=force))
