import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import quiet_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.delivery.wip_cap import check_wip_cap


@verb("verify:wip-cap")
@click.option("--allow-over-cap", is_flag=True, help="Only warn.")
@quiet_option
def wip_cap(caller: Caller, allow_over_cap: bool, quiet: bool) -> Reply:
    """Fail if the WIP cap leaves no room for another promotion."""
    found = check_wip_cap(caller, only_warn=allow_over_cap)
    return Reply(found.as_json(), "" if quiet else f"OK: {found.scopes} in progress, with a cap of {found.cap}.")
