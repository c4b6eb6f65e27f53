import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.hosts import hooks
from xledger.ledger.formats.host_settings import HOSTS

host_option = click.option(
    "--host", "hosts", type=click.Choice(list(HOSTS)), multiple=True, help="Only this host. Repeatable."
)


@verb("hooks:install", "--host claude")
@host_option
def install(caller: Caller, hosts: tuple[str, ...]) -> Reply:
    """Add the hook to the settings of Claude Code, Cursor and Codex, or of the hosts that you name.

    Everything else in them is kept. To set up the MCP server and the instructions too, use init --hooks.
    """
    installed = hooks.install(caller, hosts)
    lines = _lines(installed.changed, "Installed in", "No-op: already in")
    return Reply(installed.as_json(), "\n".join(lines + installed.notes))


@verb("hooks:uninstall", "--host claude")
@host_option
def uninstall(caller: Caller, hosts: tuple[str, ...]) -> Reply:
    """Take the hook out of the hosts' settings, keeping everything else in them."""
    uninstalled = hooks.uninstall(caller, hosts)
    return Reply(uninstalled.as_json(), "\n".join(_lines(uninstalled.changed, "Removed from", "No-op: not in")))


def _lines(changed: dict[str, bool], if_changed: str, if_not: str) -> list[str]:
    return [f"{if_changed if changed[name] else if_not} {HOSTS[name].path}" for name in changed]
