import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    reason_option,
    scope_argument,
)
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes.depend import depend as change_dependencies


@verb("scope:depend", "checkout --on basket", takes_actor=True)
@scope_argument
@click.argument("others", metavar="[OTHER]...", nargs=-1)
@click.option("--on", "--add", "added", multiple=True, metavar="SCOPE", help="The same as naming an OTHER. Repeatable.")
@click.option("--remove", "removed", multiple=True, metavar="SCOPE", help="Drop this dependency. Repeatable.")
@reason_option
def depend(
    caller: Caller,
    scope: str,
    others: tuple[str, ...],
    added: tuple[str, ...],
    removed: tuple[str, ...],
    reason: str | None,
) -> Reply:
    """Make SCOPE wait until each OTHER is completed. A cycle is refused."""
    if not (others or added or removed):
        raise click.UsageError("Name a scope to depend on, or one to --remove.")
    change = change_dependencies(caller, scope, others + added, removed, reason)
    needs = change.scope.brief.dependencies
    text = f"{change.scope.name} depends on {', '.join(needs) or 'nothing'}."
    return Reply(change.as_json() | {"depends_on": needs}, text if change.events else f"No-op: {text}")
