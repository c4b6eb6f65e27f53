import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    as_of_option,
    limit_option,
)
from xledger.commands.cli.output import Reply, Table
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes import show
from xledger.ledger.formats.paths import FOLDER_OF, FOLDERS


@verb("scope:list", "--folder pending --tag security")
@click.option("--folder", "folders", type=click.Choice(FOLDERS), multiple=True, help="In this folder. Repeatable.")
@click.option(
    "--status",
    "statuses",
    type=click.Choice(list(FOLDER_OF)),
    metavar="STATUS",
    multiple=True,
    help="With this status. Repeatable.",
)
@click.option("--tag", "tags", multiple=True, help="With this tag. Repeat it to ask for several at once.")
@click.option("--text", help="With this in its name, title, narratives or items, in any case.")
@limit_option
@as_of_option
def list_scopes(
    caller: Caller,
    folders: tuple[str, ...],
    statuses: tuple[str, ...],
    tags: tuple[str, ...],
    text: str | None,
    limit: int | None,
    as_of: str | None,
) -> Reply:
    """List scopes by folder, then rank, then name."""
    found = show.list_scopes(caller, folders=folders, statuses=statuses, tags=tags, text=text, limit=limit, as_of=as_of)
    rows = [(each.status, each.name, each.title) for each in found]
    return Reply([each._asdict() for each in found], Table(("Status", "Name", "Title"), rows, "No scopes."))
