from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import reason_option, scope_argument
from xledger.commands.cli.output import Reply, moved
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes import transitions


@verb("scope:block", 'rate-limit --reason "Waiting for the vendor"', takes_token=True)
@scope_argument
@reason_option
def block(caller: Caller, scope: str, reason: str | None) -> Reply:
    """Mark active work as blocked."""
    return moved("Blocked", transitions.change_status(caller, "scope:block", scope, reason))
