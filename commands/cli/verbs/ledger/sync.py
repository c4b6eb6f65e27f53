from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.store import exchange

_CATCH_UP = "The files follow when you merge that work in git or, without event files, with: xledger ledger:rebuild"


@verb("ledger:sync")
def sync(caller: Caller) -> Reply:
    """Push the events that the hub lacks, and pull those that this ledger lacks. Local streams are included."""
    synced = exchange.sync(caller)
    text = f"Pushed {synced.pushed} and pulled {synced.pulled} events of project {synced.project}."
    return Reply(synced.as_json(), f"{text} {_CATCH_UP}" if synced.pulled else text)
