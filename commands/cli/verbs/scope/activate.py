from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import reason_option, scope_argument
from xledger.commands.cli.output import Reply, moved
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes import transitions


@verb("scope:activate", "rate-limit", takes_token=True)
@scope_argument
@reason_option
def activate(caller: Caller, scope: str, reason: str | None) -> Reply:
    """Start pending work whose dependencies are met: move it to active/."""
    return moved("Activated", transitions.activate(caller, scope, reason))
