from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.issue_options import issue_options
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.triage._decisions import comment_option, decided
from xledger.commands.services.triage import decide


@verb("triage:reset", "412", takes_actor=True)
@issue_options
@comment_option
def reset(caller: Caller, issue: str | None, issue_flag: str | None, repo: str | None, reason: str | None) -> Reply:
    """Take back the decision on an issue. Any scope that it has stays."""
    return decided(decide.reset(caller, issue or issue_flag, repo, reason))
