import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT, reason_option, scope_argument
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.store import conflicts


@verb("ledger:resolve", "rate-limit --keep 3fa85f64", takes_actor=True)
@scope_argument
@click.option("--keep", type=TEXT, required=True, metavar="EVENT", help="An event of the side to keep.")
@reason_option
def resolve(caller: Caller, scope: str, keep: str, reason: str | None) -> Reply:
    """Settle a scope's conflicts in favour of one side. Changes that do not conflict are kept from both sides."""
    resolution = conflicts.resolve(caller, scope, keep, reason)
    settled = resolution.change.scope
    if not resolution.change.events:
        return Reply(resolution.as_json(), f"No-op: {settled.name} has no conflict.")
    lines = [f"Resolved {settled.name} (status: {settled.status})."]
    lines += [f"The other scope of that name is now {name}." for name in resolution.renamed]
    return Reply(resolution.as_json(), "\n".join(lines))
