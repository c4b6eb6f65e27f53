import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import quiet_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.delivery.protected_branch import check_branch


@verb("verify:branch")
@click.option("--default-branch", "named", multiple=True, metavar="NAME", help="Protect this one instead. Repeatable.")
@quiet_option
@click.option("--allow-missing-project-definition", "allow_missing", is_flag=True, help="Pass if there is none yet.")
def branch(caller: Caller, named: tuple[str, ...], quiet: bool, allow_missing: bool) -> Reply:
    """Fail on the default branch, unless policy allows commits to it."""
    found = check_branch(caller, named, needs_definition=not allow_missing)
    note = " A person must merge: agents may only open pull requests." * found.require_human_merge
    return Reply({"ok": True, **found._asdict()}, "" if quiet else f"OK: on {found.branch or 'a detached HEAD'}.{note}")
