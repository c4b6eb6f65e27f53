import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    scope_argument,
)
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.scope._tokens import receipt
from xledger.commands.services.scopes import handoff


@verb("scope:claim", "rate-limit --claim-token xlc_...", takes_actor=True)
@scope_argument
@click.option(
    "--claim-token",
    "--token",
    "presented",
    required=True,
    envvar="XLEDGER_CLAIM_TOKEN",
    help="The token from scope:handoff, if not in XLEDGER_CLAIM_TOKEN.",
)
def claim(caller: Caller, scope: str, presented: str) -> Reply:
    """Trade a claim token for the writer token, without which nobody can then work on the scope."""
    return receipt(handoff.claim(caller, scope, presented))
