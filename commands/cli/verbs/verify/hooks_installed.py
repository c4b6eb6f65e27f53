import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply, verdict
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.hooks import host_option
from xledger.commands.services.hosts import hooks


@verb("verify:hooks-installed", "--live")
@click.option("--live", is_flag=True, help="Also run the hook, on a call that it must allow and one that it must deny.")
@click.option(
    "--scope",
    type=click.Choice(["agent", "all", "git"]),
    default="agent",
    help="Which hooks to check. git always passes, since xledger needs no git hooks.",
)
@host_option
def hooks_installed(caller: Caller, live: bool, scope: str, hosts: tuple[str, ...]) -> Reply:
    """Say of each host whether the hook is registered, runnable, trusted and seen to fire."""
    return verdict(hooks.verify(caller, hosts, kind=scope, live=live))
