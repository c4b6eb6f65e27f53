from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import reason_option, scope_argument
from xledger.commands.cli.output import Reply, moved
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes import transitions


@verb("scope:unblock", 'rate-limit --reason "The vendor has answered"', takes_token=True)
@scope_argument
@reason_option
def unblock(caller: Caller, scope: str, reason: str | None) -> Reply:
    """Mark blocked work as running again."""
    return moved("Unblocked", transitions.change_status(caller, "scope:unblock", scope, reason))
