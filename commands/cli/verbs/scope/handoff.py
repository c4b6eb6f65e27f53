import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    TEXT,
    person_option,
    scope_argument,
)
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.scope._tokens import receipt
from xledger.commands.services.scopes import handoff


@verb("scope:handoff", "rate-limit --to agent:7", takes_token=True)
@scope_argument
@click.option("--to", type=TEXT, metavar="ID", help="The only actor or session that may claim it.")
@click.option("--force", is_flag=True, help="Take it from a writer whose token is lost. This needs a person.")
@person_option
def hand_off(caller: Caller, scope: str, to: str | None, force: bool) -> Reply:
    """Issue a one-time token with which another agent claims the scope. Any earlier token stops working."""
    return receipt(handoff.hand_off(caller, scope, to, force=force))
