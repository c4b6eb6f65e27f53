from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.issue_options import issue_options
from xledger.commands.cli.options import as_of_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.triage import history
from xledger.ledger.wording import one_line


@verb("triage:status", "412")
@issue_options
@as_of_option
def status(caller: Caller, issue: str | None, issue_flag: str | None, repo: str | None, as_of: str | None) -> Reply:
    """Show the decision that stands on an issue."""
    found = history.status(caller, issue or issue_flag, repo, as_of)
    if row := found.standing:
        text = f"{row['decision']}, by {row.get('actor')} at {clock.shown(row['timestamp'])} {row.get('reason', '')}"
    else:
        text = "untriaged"
    return Reply(found.as_json(), one_line(f"{found.ref}: {text}"))
