from collections.abc import Iterator

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option, limit_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.store.conflicts import Conflict, conflicts
from xledger.ledger.errors import command
from xledger.ledger.wording import one_line

_VALUES_SHOWN = 4
_MAX_VALUE_WIDTH = 200


@verb("ledger:conflicts")
@limit_option
@as_of_option
def list_conflicts(caller: Caller, limit: int | None, as_of: str | None) -> Reply:
    """List the scopes whose histories disagree, with the last event of each side."""
    found = conflicts(caller, limit=limit, as_of=as_of)
    text = "\n".join(line for conflict in found for line in _lines(conflict))
    return Reply([conflict.as_json() for conflict in found], text or "No conflicts.")


def _lines(conflict: Conflict) -> Iterator[str]:
    yield f"{conflict.name}: {one_line(', '.join(conflict.fields))}"
    for side in conflict.sides:
        act = one_line(f"{side.event.type} by {side.event.actor or 'nobody'}")
        yield f"  {side.event.id[:12]}  {clock.shown(side.event.at)}  {act}"
        for path, value in list(side.values.items())[:_VALUES_SHOWN]:
            yield "    " + one_line(f"{path} = {value}")[:_MAX_VALUE_WIDTH]
    yield f"  Fix: {command('ledger:resolve', conflict.name, '--keep', 'EVENT')}"
