from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import reason_option, scope_argument
from xledger.commands.cli.output import Reply, moved
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes import transitions


@verb("scope:restore", 'rate-limit --reason "Needed after all"', takes_actor=True)
@scope_argument
@reason_option
def restore(caller: Caller, scope: str, reason: str | None) -> Reply:
    """Bring a cancelled scope back to proposed/."""
    return moved("Restored", transitions.change_status(caller, "scope:restore", scope, reason))
