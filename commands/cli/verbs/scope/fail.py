from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import reason_option, scope_argument
from xledger.commands.cli.output import Reply, moved
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes import transitions


@verb("scope:fail", 'rate-limit --reason "The vendor has no such API"', takes_token=True)
@scope_argument
@reason_option
def fail(caller: Caller, scope: str, reason: str | None) -> Reply:
    """End active work that cannot be finished. It moves to completed/, with the status failed."""
    return moved("Failed", transitions.change_status(caller, "scope:fail", scope, reason))
