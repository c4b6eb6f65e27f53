import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import scope_argument
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes.remove import remove as remove_scope


@verb("scope:remove", 'rate-limit --reason "It belongs to another project"', takes_token=True)
@scope_argument
@click.option("--reason", required=True, help="Why, for the record.")
def remove(caller: Caller, scope: str, reason: str) -> Reply:
    """Take a scope out of the project, whether or not its file is still there. Its history stays.

    For work that was considered and dropped, use scope:cancel, which keeps the brief.
    """
    change = remove_scope(caller, scope, reason)
    return Reply(change.as_json(), f"Removed {change.scope.place.path}")
