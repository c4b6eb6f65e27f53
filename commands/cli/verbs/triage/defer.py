import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.issue_options import issue_options
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.triage._decisions import comment_option, decided
from xledger.commands.services.triage import decide


@verb("triage:defer", "412", takes_actor=True)
@issue_options
@click.option(
    "--resume-on", metavar="CONDITION", help="When it comes back, such as date:>=2027-03-01 or ref:closed:#7."
)
@comment_option
def defer(
    caller: Caller,
    issue: str | None,
    issue_flag: str | None,
    repo: str | None,
    resume_on: str | None,
    reason: str | None,
) -> Reply:
    """Put an issue off until later."""
    return decided(decide.defer(caller, issue or issue_flag, repo, reason, resume_on))
