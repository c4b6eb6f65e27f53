from typing import BinaryIO

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.store import exchange
from xledger.ledger.store import event_files
from xledger.ledger.wording import counted, first_few

_CATCH_UP = "To copy all of that work, landed or not, into this checkout: xledger ledger:rebuild --latest"
_SHOWN = 10


@verb("ledger:import", "events.jsonl", takes_actor=True)
@click.argument("source", metavar="FILE", type=click.File("rb"))
def import_events(caller: Caller, source: BinaryIO) -> Reply:
    """Import the events of an export that this ledger lacks. Exits 1 if a line was left out."""
    # Reading stops at the limit, so that a file with no line ends cannot fill the memory.
    result = exchange.import_events(caller, iter(lambda: source.readline(event_files.MAX_LINE_BYTES), b""))
    done = f"Took in {counted(result.imported, 'event')}. {_CATCH_UP}" if result.imported else "No-op: no event is new."
    left_out = first_few([f"Left out {line}: {cause}." for line, cause in result.refused.items()], _SHOWN)
    return Reply(result.as_json(), "\n".join([done, *left_out]), 1 if result.refused else 0)
