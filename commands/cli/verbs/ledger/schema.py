import click

from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.ledger.formats import exact_json


@verb("ledger:schema", "scope.promoted", needs_project=False)
@click.argument("event_type", metavar="[TYPE]", required=False)
def schema(event_type: str | None) -> Reply:
    """Print the JSON Schemas of the event envelope and of every payload, or of one TYPE's payload."""
    from xledger.commands.services.reports.schema import event_schemas  # it loads pydantic, which help does not need

    found = event_schemas(event_type)
    return Reply(found, exact_json.dumps(found).rstrip())
