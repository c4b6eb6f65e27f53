import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    reason_option,
)
from xledger.commands.cli.output import Reply, moved, moved_each
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes import transitions


@verb("scope:demote", "--batch --older-than-days 30", takes_actor=True)
@click.argument("scope", required=False)
@click.option("--batch", is_flag=True, help="Demote every pending scope that has waited too long.")
@click.option(
    "--older-than-days",
    "days",
    type=click.IntRange(0, 10**6),
    metavar="N",
    default=45,
    help="With --batch: how many days is too long (45).",
)
@reason_option
def demote(caller: Caller, scope: str | None, batch: bool, days: int, reason: str | None) -> Reply:
    """Send pending work back to proposed/."""
    if batch == (scope is not None):
        raise click.UsageError("Name one scope, or pass --batch.")
    if scope is None:
        return moved_each("Demoted", transitions.demote_stale(caller, days, reason))
    return moved("Demoted", transitions.change_status(caller, "scope:demote", scope, reason))
