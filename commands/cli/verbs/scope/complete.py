import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    reason_option,
    scope_argument,
)
from xledger.commands.cli.output import Reply, moved
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes import transitions
from xledger.ledger.scope.events import Delivered
from xledger.ledger.scope.transitions import NOT_DELIVERED


@verb("scope:complete", "rate-limit", takes_token=True)
@scope_argument
@reason_option
@click.option("--pr", metavar="N", help="The pull request. This and the next six are recorded, not checked.")
@click.option("--pr-base", metavar="BRANCH", help="The pull request's base.")
@click.option("--repo", metavar="OWNER/NAME", help="The repository.")
@click.option("--merge-commit", metavar="SHA", help="The commit that delivered the work.")
@click.option("--merged-at", metavar="TIME", help="When it was merged.")
@click.option("--delivery-branch", metavar="BRANCH", help="Where it was delivered.")
@click.option("--non-delivery", type=click.Choice(NOT_DELIVERED), metavar="WHY", help=", ".join(NOT_DELIVERED) + ".")
def complete(caller: Caller, scope: str, reason: str | None, **delivery: str | None) -> Reply:
    """Finish active work, once every open criterion has evidence or a waiver, and any review that is due has passed."""
    stated = {key: value for key, value in delivery.items() if value}
    change = transitions.complete(caller, scope, reason, stated)
    if any(event.type == Delivered.TYPE for event in change.events):
        return Reply(change.as_json(), f"Recorded the delivery of {change.scope.name}, which was completed already.")
    return moved("Completed", change)
