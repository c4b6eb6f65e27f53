import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply, verdict
from xledger.commands.cli.verb import verb
from xledger.commands.services.delivery.ignored_files import check_visibility


@verb("verify:lifecycle-visible", "--enforce")
@click.option("--enforce", is_flag=True, help="Exit 1 if anything is hidden.")
def lifecycle_visible(caller: Caller, enforce: bool) -> Reply:
    """Warn of ignore rules and index flags that hide briefs or event files from git."""
    return verdict(check_visibility(caller, enforce=enforce))
