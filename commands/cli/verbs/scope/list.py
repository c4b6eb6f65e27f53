import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    as_of_option,
    here_option,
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
@here_option
@limit_option
@as_of_option
def list_scopes(
    caller: Caller,
    folders: tuple[str, ...],
    statuses: tuple[str, ...],
    tags: tuple[str, ...],
    text: str | None,
    here: bool,
    limit: int | None,
    as_of: str | None,
) -> Reply:
    """List scopes by folder, then rank, then name. Work in other worktrees is listed with its place."""
    found = show.list_scopes(
        caller, folders=folders, statuses=statuses, tags=tags, text=text, limit=limit, as_of=as_of, here=here
    )
    rows: list[tuple[str, ...]] = [(each.scope.status, each.scope.name, each.scope.title) for each in found]
    headings: tuple[str, ...] = ("Status", "Name", "Title")
    if any(each.place for each in found):
        rows = [(*row, f"on {each.place}" if each.place else "") for row, each in zip(rows, found, strict=True)]
        headings += ("Place",)
    return Reply([each.as_json() for each in found], Table(headings, rows, "No scopes."))
