from typing import cast

import click

from xledger.commands.catalog import JOBS
from xledger.commands.cli.output import Reply, Table
from xledger.commands.cli.verb import verb


@verb("verbs", "triage", needs_project=False)
@click.argument("job", metavar="[JOB]", type=click.Choice(list(JOBS)), required=False)
def list_verbs(job: str | None) -> Reply:
    """List every verb, or those of one job."""
    context = click.get_current_context()
    group = cast(click.Group, context.find_root().command)
    jobs = [job] if job else JOBS
    found = ((each, name, group.get_command(context, name)) for each in jobs for name in JOBS[each])
    rows = [(each, name, defined.get_short_help_str(200)) for each, name, defined in found if defined]
    data = [dict(zip(("job", "verb", "help"), row, strict=True)) for row in rows]
    return Reply(data, Table(("Job", "Verb", "Does"), rows, ""))
