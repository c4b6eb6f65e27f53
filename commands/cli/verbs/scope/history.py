from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option, scope_argument
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.ledger._entries import entry_line
from xledger.commands.services.reports.history import scope_history
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.times import spoken
from xledger.ledger.wording import one_line


@verb("scope:history", "rate-limit")
@scope_argument
@as_of_option
def history(caller: Caller, scope: str, as_of: str | None) -> Reply:
    """Tell who did what to a scope, and how long it spent in each status."""
    found = scope_history(caller, scope, as_of)
    lines = [
        one_line(found.title),
        *(f"  {entry_line(entry, with_stream=False)}" for entry in found.events),
        f"Time: {' -> '.join(map(_time_spent, found.periods))}",
    ]
    return Reply(found.as_json(), "\n".join(lines))


def _time_spent(period: Object) -> str:
    spent = f"{period['status']} {spoken(period['seconds'])}"
    return spent if period["to"] else f"{spent} so far"
