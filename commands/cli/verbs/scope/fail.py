from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import reason_option, scopes_argument
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.scope._ending import cascade_option, ended
from xledger.commands.services.scopes.ending import end


@verb("scope:fail", 'rate-limit --reason "The vendor has no such API"', takes_token=True)
@scopes_argument
@reason_option
@cascade_option
def fail(caller: Caller, scopes: tuple[str, ...], reason: str | None, cascade: bool) -> Reply:
    """End active work that cannot be finished. It moves to completed/, with the status failed."""
    return ended("Failed", end(caller, "scope:fail", scopes, reason, cascade=cascade))
