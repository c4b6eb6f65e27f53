import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply, verdict
from xledger.commands.cli.verb import verb
from xledger.commands.services.store import doctor as checking


@verb("doctor")
@click.option("--fix", is_flag=True, help="Set a damaged database aside, and rebuild it from the event files.")
def doctor(caller: Caller, fix: bool) -> Reply:
    """Check the store, the checkout and the hooks, and name the fix for each fault."""
    recovery = checking.recover(caller) if fix else []
    return verdict(recovery + checking.doctor(caller))
