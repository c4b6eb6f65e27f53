import click

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    Since,
    limit_option,
    repo_option,
)
from xledger.commands.cli.output import Reply, Table
from xledger.commands.cli.verb import verb
from xledger.commands.services.triage import archive


@verb("triage:archive-list", "--limit 10", takes_format=True)
@repo_option
@click.option("--since", type=Since(), help="Only those archived from then on.")
@limit_option
def archive_list(caller: Caller, repo: str | None, since: str | None, limit: int | None) -> Reply:
    """List the archived issues, newest first."""
    found = archive.listing(caller, repo, since, limit)
    rows = [(key, clock.shown(at), title) for key, at, title in found.entries]
    return Reply(found.as_json(), Table(("Key", "Archived", "Title"), rows, "None."))
