import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import repo_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.pr._options import head_option, pull_option
from xledger.commands.services.pulls import monitors


@verb("verify:l4-owner", "--pr 418")
@pull_option
@head_option
@click.option("--review-cycle", "cycle", metavar="STATE", help="done, or in_progress:PR#REF.")
@repo_option
def l4_owner(caller: Caller, number: int, head: str | None, cycle: str | None, repo: str | None) -> Reply:
    """Before handing a pull request on: fail unless its review is watched, or is said to be done."""
    found = monitors.ownership(caller, monitors.Which(number, repo, head), cycle)
    return Reply(found.as_json(), f"{'OK: ' * (not found.exit_code)}{found.message}", found.exit_code)
