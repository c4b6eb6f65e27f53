import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import reason_option, scope_argument
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes.rename import rename as rename_scope


@verb("scope:rename", "rate-limit throttle-the-api", takes_token=True)
@scope_argument
@click.argument("name")
@reason_option
def rename(caller: Caller, scope: str, name: str, reason: str | None) -> Reply:
    """Give a scope's file a new name. Its history, evidence, reviews and links follow.

    A NAME without a date keeps the scope's date. Renaming the file with `git mv` does the same.
    """
    renamed = rename_scope(caller, scope, name, reason)
    done = f"Renamed {renamed.former_name} -> {renamed.change.scope.place.path}"
    return Reply(renamed.as_json(), done if renamed.change.events else f"No-op: {renamed.former_name} has that name")
