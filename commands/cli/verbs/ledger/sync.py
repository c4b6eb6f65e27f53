from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.ledger._exchange import CATCH_UP
from xledger.commands.services.store import exchange


@verb("ledger:sync")
def sync(caller: Caller) -> Reply:
    """Push the events that the hub lacks, and pull those that this ledger lacks. Local streams are included."""
    synced = exchange.sync(caller)
    text = f"Pushed {synced.pushed} and pulled {synced.pulled} events of project {synced.project}."
    return Reply(synced.as_json(), f"{text} {CATCH_UP}" if synced.pulled else text)
