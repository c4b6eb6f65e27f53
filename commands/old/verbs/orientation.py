"""Finding one's way among the verbs."""

import click

from xledger.commands.catalog import JOBS, verbs_of
from xledger.commands.cli import main
from xledger.commands.cli.output import Reply, Table
from xledger.commands.cli.verb import verb
from xledger.commands.old.call import Call


@verb("verbs", "triage")
@click.argument("job", metavar="[JOB]", type=click.Choice(list(JOBS)), required=False)
def list_verbs(call: Call, job: str | None) -> Reply:
    """List every verb, or those of one job."""
    rows = [
        (each, name, main.verb_named(name).get_short_help_str(200))
        for each in ([job] if job else JOBS)
        for name in verbs_of(each)
    ]
    data = [dict(zip(("job", "verb", "help"), row, strict=True)) for row in rows]
    return Reply(data, Table(("Job", "Verb", "Does"), rows, ""))
