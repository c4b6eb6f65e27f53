import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    reason_option,
    scopes_argument,
)
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.scope._ending import cascade_option, ended
from xledger.commands.services.scopes.ending import end
from xledger.ledger.scope.transitions import NOT_DELIVERED


@verb("scope:complete", "rate-limit", takes_token=True)
@scopes_argument
@reason_option
@cascade_option
@click.option("--pr", metavar="N", help="The pull request. This and the next six are recorded, not checked.")
@click.option("--pr-base", metavar="BRANCH", help="The pull request's base.")
@click.option("--repo", metavar="OWNER/NAME", help="The repository.")
@click.option("--merge-commit", metavar="SHA", help="The commit that delivered the work.")
@click.option("--merged-at", metavar="TIME", help="When it was merged.")
@click.option("--delivery-branch", metavar="BRANCH", help="Where it was delivered.")
@click.option("--non-delivery", type=click.Choice(NOT_DELIVERED), metavar="WHY", help=", ".join(NOT_DELIVERED) + ".")
def complete(
    caller: Caller, scopes: tuple[str, ...], reason: str | None, cascade: bool, **delivery: str | None
) -> Reply:
    """Finish active work, once every open criterion has evidence or a waiver, and any review that is due has passed."""
    stated = {key: value for key, value in delivery.items() if value}
    return ended("Completed", end(caller, "scope:complete", scopes, reason, stated, cascade=cascade))
