from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import reason_option, scopes_argument
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.scope._ending import cascade_option, ended
from xledger.commands.services.scopes.ending import end


@verb("scope:cancel", 'rate-limit --reason "No longer needed"', takes_actor=True)
@scopes_argument
@reason_option
@cascade_option
def cancel(caller: Caller, scopes: tuple[str, ...], reason: str | None, cascade: bool) -> Reply:
    """Move scopes from any folder to cancelled/."""
    return ended("Cancelled", end(caller, "scope:cancel", scopes, reason, cascade=cascade))
