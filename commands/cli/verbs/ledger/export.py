from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.out_files import created, new_file
from xledger.commands.cli.output import NOTHING, Reply, stdout
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.ledger._exchange import out_option, path_argument
from xledger.commands.services.store import exchange
from xledger.ledger.wording import counted


@verb("ledger:export", "--out events.jsonl")
@path_argument
@out_option
def export(caller: Caller, path: str | None, out: str | None) -> Reply:
    """Write every event, local ones too, as JSON Lines: to a new FILE, or else to stdout."""
    path = path or out or "-"
    if path == "-":
        exchange.export_events(caller, stdout().buffer.write)
        return Reply(NOTHING, "")
    with created(new_file(path)) as file:
        count = exchange.export_events(caller, file.write)
    return Reply({"out": path, "events": count}, f"Wrote {counted(count, 'event')} to {path}")
