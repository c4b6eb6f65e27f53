from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply, verdict
from xledger.commands.cli.verb import verb
from xledger.commands.services.store import doctor as checking


@verb("doctor")
def doctor(caller: Caller) -> Reply:
    """Check the store, the checkout and the hooks, and name the fix for each fault."""
    return verdict(checking.doctor(caller))
