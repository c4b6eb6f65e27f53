from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import reason_option, scope_argument
from xledger.commands.cli.output import Reply, moved
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes import transitions


@verb("scope:cancel", 'rate-limit --reason "No longer needed"', takes_actor=True)
@scope_argument
@reason_option
def cancel(caller: Caller, scope: str, reason: str | None) -> Reply:
    """Move a scope from any folder to cancelled/."""
    return moved("Cancelled", transitions.change_status(caller, "scope:cancel", scope, reason))
