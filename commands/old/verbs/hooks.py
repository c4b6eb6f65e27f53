"""Installing the hook."""

import click

from xledger.commands.cli.output import Reply, verdict
from xledger.commands.old.call import Call, verb
from xledger.commands.services import hook_install
from xledger.commands.services.results import Check
from xledger.commands.work.policy import policy
from xledger.ledger.formats.host_settings import HOSTS

host_option = click.option(
    "--host", "names", type=click.Choice(list(HOSTS)), multiple=True, help="Only this host. Repeatable."
)


@verb("hooks:install", "--host claude")
@host_option
def install(call: Call, names: tuple[str, ...]) -> Reply:
    """Add the hook to the settings of Claude Code, Cursor and Codex, keeping everything else in them."""
    with call.work() as work:
        enabled = policy(work.project)["hostHooks"]
        changed = {name: hook_install.install(work, HOSTS[name]) for name in names or HOSTS if enabled[name]}
    call.warnings += [
        f"Policy hostHooks turns {name} off, so it was skipped." for name in names or HOSTS if not enabled[name]
    ]
    lines = [f"{'Installed in' if each else 'No-op: already in'} {HOSTS[name].path}" for name, each in changed.items()]
    advice = [hook_install.codex_advice(call.checkout) + "."] if "codex" in changed and call.checkout.repository else []
    return Reply({"changed": changed, "notes": advice}, "\n".join(lines + advice))


@verb("hooks:uninstall", "--host claude")
@host_option
def uninstall(call: Call, names: tuple[str, ...]) -> Reply:
    """Take the hook out of the hosts' settings, keeping everything else in them."""
    with call.work() as work:
        changed = {name: hook_install.uninstall(work, HOSTS[name]) for name in names or HOSTS}
    lines = [f"{'Removed from' if each else 'No-op: not in'} {HOSTS[name].path}" for name, each in changed.items()]
    return Reply({"changed": changed}, "\n".join(lines))


@verb("verify:hooks-installed", "--live")
@click.option("--live", is_flag=True, help="Also run the hook, on a call that it must allow and one that it must deny.")
@click.option(
    "--scope", type=click.Choice(["agent", "all", "git"]), default="agent", help="xledger needs no git hooks."
)
@host_option
def verify(call: Call, live: bool, scope: str, names: tuple[str, ...]) -> Reply:
    """Check that the hook is registered. No check can show that a host really calls it."""
    if scope == "git":
        return verdict([Check("hooks", "ok", "xledger needs no git hooks")])
    with call.reading() as project:
        return verdict(
            [*hook_install.checks(project, live=live, only=names)] or [hook_install.NOWHERE._replace(level="error")]
        )
