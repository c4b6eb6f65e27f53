import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    TEXT,
    reason_option,
)
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import given_order, verb
from xledger.commands.services.scopes.create import create as create_scope


@verb("scope:create", '--title "Rate-limit logins" --item "Five failures lock the account"', takes_actor=True)
@click.option("--title", type=TEXT, required=True, help="What the work is.")
@click.option("--item", "items", type=TEXT, multiple=True, help="An acceptance criterion. Repeatable.")
@click.option(
    "--check",
    "checks",
    type=TEXT,
    multiple=True,
    metavar="COMMAND",
    help="The command that proves the --item before it.",
)
@click.option("--tag", "tags", type=TEXT, multiple=True, help="A tag. Repeatable.")
@click.option("--parent", metavar="SCOPE", help="The scope that this is part of.")
@click.option("--depends-on", metavar="SCOPE", multiple=True, help="A scope that must finish first. Repeatable.")
@reason_option
def create(
    caller: Caller,
    title: str,
    items: tuple[str, ...],
    checks: tuple[str, ...],
    tags: tuple[str, ...],
    parent: str | None,
    depends_on: tuple[str, ...],
    reason: str | None,
) -> Reply:
    """Write a new brief into proposed/."""
    change = create_scope(caller, title, items, tags, parent, depends_on, reason, _check_of_each_item(checks))
    return Reply(change.as_json(), f"Created {change.scope.place.path}")


def _check_of_each_item(checks: tuple[str, ...]) -> list[str | None]:
    remaining, found = iter(checks), list[str | None]()
    for name in given_order():
        if name == "items":
            found.append(None)
        elif name == "checks":
            if not found or found[-1]:
                raise click.UsageError("Each --check must follow an --item of its own.")
            found[-1] = next(remaining)
    return found
