from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.triage._summary import summary_line
from xledger.commands.services.triage.summary import summarise


@verb("triage:welcome")
def welcome(caller: Caller) -> Reply:
    """Sum up the backlog, and say what to run next."""
    found = summarise(caller)
    return Reply(found.as_json() | {"next": found.next_verb}, f"{summary_line(found)}\nNext: xledger {found.next_verb}")
