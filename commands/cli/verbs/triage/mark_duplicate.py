import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.issue_options import issue_options
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.triage._decisions import comment_option, decided
from xledger.commands.services.triage import decide

_ISSUE_NUMBER = click.IntRange(1, 10**15)


@verb("triage:mark-duplicate", "412 --of 77", takes_actor=True)
@issue_options
@click.argument("other", metavar="[OTHER]", type=_ISSUE_NUMBER, required=False)
@click.option("--of", "other_flag", type=_ISSUE_NUMBER, metavar="N", help="The other issue, instead of the argument.")
@comment_option
def mark_duplicate(
    caller: Caller,
    issue: str | None,
    issue_flag: str | None,
    repo: str | None,
    other: int | None,
    other_flag: int | None,
    reason: str | None,
) -> Reply:
    """Record that an issue repeats another."""
    return decided(decide.mark_duplicate(caller, issue or issue_flag, other_flag or other, repo, reason))
