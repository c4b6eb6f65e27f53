from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.issue_options import issue_options
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.triage._decisions import comment_option, decided
from xledger.commands.services.triage import decide


@verb("triage:needs-ac", "412", takes_actor=True)
@issue_options
@comment_option
def needs_ac(caller: Caller, issue: str | None, issue_flag: str | None, repo: str | None, reason: str | None) -> Reply:
    """Flag an issue as lacking acceptance criteria."""
    return decided(decide.needs_criteria(caller, issue or issue_flag, repo, reason))
