from typing import Any

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import Since, as_of_option, here_option, limit_option
from xledger.commands.cli.output import Reply, Table
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.scope._cards import age_of, holder_of, marks_of
from xledger.commands.services.scopes import listing
from xledger.ledger.formats.paths import FOLDERS
from xledger.projections.read.cards import SORTS, Filter

_HEADINGS = ("Id", "Status", "Age", "Name", "Title", "Holder", "Place", "Notes")


@verb("scope:list", "--folder pending --tag security")
@click.option("--folder", "folders", type=click.Choice(FOLDERS), multiple=True, help="In this folder. Repeatable.")
@click.option(
    "--status",
    "statuses",
    type=click.Choice(listing.STATUSES),
    metavar="STATUS",
    multiple=True,
    help="With this status; active is running or blocked. Repeatable.",
)
@click.option("--tag", "tags", multiple=True, help="With this tag. Repeat it to ask for several at once.")
@click.option(
    "--text",
    "--search",
    "texts",
    multiple=True,
    help="With all of these words, in any order, in its name, title, tags, narratives or items.",
)
@click.option("--ready", is_flag=True, help="Not begun, and waiting for nothing. Accepted work comes first.")
@click.option("--blocked", is_flag=True, help="Blocked, or waiting for another scope.")
@click.option("--stale", is_flag=True, help="Active with no sign of work for staleAfterDays, or pending for 45 days.")
@click.option("--mine", is_flag=True, help="Held by you, or assigned to you.")
@click.option("--assignee", metavar="NAME", help="Assigned to them.")
@click.option("--since", type=Since(), help="Changed since a time, a git ref, or an age such as 7d.")
@click.option("--sort", type=click.Choice(list(SORTS)), metavar="KEY", help=f"Across folders, by {', '.join(SORTS)}.")
@here_option
@limit_option
@as_of_option
def list_scopes(
    caller: Caller,
    folders: tuple[str, ...],
    statuses: tuple[str, ...],
    tags: tuple[str, ...],
    texts: tuple[str, ...],
    since: str | None,
    here: bool,
    as_of: str | None,
    **more: Any,
) -> Reply:
    """List scopes by folder, then priority, rank and name. Age is the time in its present status."""
    query = listing.Query(Filter(folders, statuses, tags, " ".join(texts), since), **more)
    found = listing.list_scopes(caller, query, as_of, here=here)
    table = Table(_HEADINGS, list(map(_row, found)), "No scopes.", optional=("Name",))
    return Reply([each.as_json() for each in found], table.without_empty_columns())


def _row(listed: listing.Listed) -> tuple[str, ...]:
    card, notes = listed.card, "; ".join(filter(None, [*marks_of(listed), listed.blocker]))
    place = f"on {listed.place}" if listed.place else ""
    return card.short_id, card.status, age_of(listed), card.name, card.title, holder_of(listed), place, notes
