import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.delivery.protected_branch import check_branch


@verb("verify:branch")
@click.option("--default-branch", "named", multiple=True, metavar="NAME", help="Protect this one instead. Repeatable.")
@click.option("--quiet", is_flag=True, help="Say nothing if it passes.")
def branch(caller: Caller, named: tuple[str, ...], quiet: bool) -> Reply:
    """Fail on the default branch, unless policy allows commits to it."""
    current = check_branch(caller, named)
    return Reply({"ok": True, "branch": current}, "" if quiet else f"OK: on {current or 'a detached HEAD'}.")
