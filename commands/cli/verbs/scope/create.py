import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    TEXT,
    reason_option,
)
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes.create import create as create_scope


@verb("scope:create", '--title "Rate-limit logins" --item "Five failures lock the account"', takes_actor=True)
@click.option("--title", type=TEXT, required=True, help="What the work is.")
@click.option("--item", "items", type=TEXT, multiple=True, help="An acceptance criterion. Repeatable.")
@click.option("--tag", "tags", type=TEXT, multiple=True, help="A tag. Repeatable.")
@click.option("--parent", metavar="SCOPE", help="The scope that this is part of.")
@click.option("--depends-on", metavar="SCOPE", multiple=True, help="A scope that must finish first. Repeatable.")
@reason_option
def create(
    caller: Caller,
    title: str,
    items: tuple[str, ...],
    tags: tuple[str, ...],
    parent: str | None,
    depends_on: tuple[str, ...],
    reason: str | None,
) -> Reply:
    """Write a new brief into proposed/."""
    change = create_scope(caller, title, items, tags, parent, depends_on, reason)
    return Reply(change.as_json(), f"Created {change.scope.place.path}")
