from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.issue_options import issue_options
from xledger.commands.cli.options import as_of_option, limit_option
from xledger.commands.cli.output import Reply, Table
from xledger.commands.cli.verb import verb
from xledger.commands.services.triage.history import history


@verb("triage:history", "412")
@issue_options
@limit_option
@as_of_option
def triage_history(
    caller: Caller, issue: str | None, issue_flag: str | None, repo: str | None, limit: int | None, as_of: str | None
) -> Reply:
    """List the decisions on an issue, oldest first."""
    decisions = history(caller, issue or issue_flag, repo, as_of, limit)
    rows = [[clock.shown(each["timestamp"]), *map(each.get, ("decision", "actor", "reason"))] for each in decisions]
    return Reply(decisions, Table(("When", "Decision", "Actor", "Reason"), rows, "No decisions."))
