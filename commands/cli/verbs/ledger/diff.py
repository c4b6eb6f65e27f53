import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import limit_option
from xledger.commands.cli.output import Reply, Table
from xledger.commands.cli.verb import verb
from xledger.commands.services.reports.history import differences
from xledger.ledger.formats.exact_json import Object

_FIELDS_SHOWN = 5


@verb("ledger:diff", "2026-07-01 now")
@click.argument("start", metavar="FROM")
@click.argument("end", metavar="TO", default="now")
@limit_option
def diff(caller: Caller, start: str, end: str, limit: int | None) -> Reply:
    """Show how the briefs changed between two moments. Each is a time, a git ref, an event's id or `now`."""
    found = differences(caller, start, end, limit)
    return Reply(found, Table(("Change", "Name", "Status", "Fields"), [_row(each) for each in found], "No changes."))


def _row(difference: Object) -> tuple[str, ...]:
    statuses = dict.fromkeys(side["status"] for side in (difference["from"], difference["to"]) if side)
    fields = difference["fields"][:_FIELDS_SHOWN]
    return difference["change"], difference["name"], " -> ".join(statuses), ", ".join(fields)
