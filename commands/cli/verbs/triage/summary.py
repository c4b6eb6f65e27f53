from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    as_of_option,
)
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.triage._summary import summary_line
from xledger.commands.services.triage.summary import summarise


@verb("triage:summary")
@as_of_option
def summary(caller: Caller, as_of: str | None) -> Reply:
    """Sum up the open issues by decision, and the work in progress, in one line."""
    found = summarise(caller, as_of)
    return Reply(found.as_json(), summary_line(found))
