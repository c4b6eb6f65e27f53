"""The flags that `scope:create` and `scope:edit` share."""

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

import click

from xledger.commands.adapters import clock
from xledger.commands.cli.options import TEXT, options, text_or_stdin
from xledger.commands.cli.verb import given_order
from xledger.ledger.scope.fields import Fields
from xledger.ledger.scope.plan_fields import priority_in, rank_in

if TYPE_CHECKING:
    from xledger.commands.services.scopes.placing import Beside

_ONCE = ("description", "rank", "before", "after", "priority", "assignee", "due")


class Typed(click.ParamType[Any]):
    """A value that `read` makes sense of, or refuses with a ValueError."""

    def __init__(self, name: str, read: Callable[[str], object]) -> None:
        self.name, self._read = name, read

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> object:
        try:
            return self._read(value)
        except ValueError as cause:
            self.fail(f"{cause}.", param, ctx)


field_options = options(
    click.option("--description", type=TEXT, help="What it is about. - reads it from stdin."),
    click.option("--priority", type=Typed("level", priority_in), help="critical, high, medium or low; or P0 to P4."),
    click.option("--rank", type=Typed("n", rank_in), help="Its place among work of its priority. The lowest is first."),
    click.option("--before", metavar="SCOPE", help="Put it just before this scope in the queue."),
    click.option("--after", metavar="SCOPE", help="Put it just after this scope in the queue."),
    click.option("--tag", "tags", type=TEXT, multiple=True, help="Give it this tag. Repeatable."),
    click.option("--assignee", type=TEXT, metavar="NAME", help="Who it is meant for."),
    click.option("--due", type=Typed("date", clock.typed_due), help="A date, a time, tomorrow, or a span such as 2w."),
    click.option("--parent", metavar="SCOPE", help="The scope that this is part of."),
    click.option("--depends-on", metavar="SCOPE", multiple=True, help="A scope that must finish first. Repeatable."),
    click.option(
        "--file-scope", type=TEXT, multiple=True, metavar="PATTERN", help="All the paths that it may touch. Repeatable."
    ),
    click.option(
        "--acceptance-command",
        "--command",
        "commands",
        type=TEXT,
        multiple=True,
        metavar="COMMAND",
        help="All the commands that verify:ac runs for it. Repeatable.",
    ),
)
check_option = click.option(
    "--check", "checks", type=TEXT, multiple=True, metavar="COMMAND", help="The command that proves the item before it."
)


def fields_in(given: dict[str, Any], *also_once: str) -> Fields:
    """Those of the brief's own fields that flags gave, but for the tags."""
    counts = Counter(given_order())
    if twice := [name for name in (*_ONCE, *also_once) if counts[name] > 1]:
        raise click.UsageError(f"--{twice[0]} is given twice.")
    names = ("title", "description", "rank", "priority", "assignee", "due", "file_scope", "commands")
    found = {name: given[name] for name in names if given.get(name) not in (None, ())}
    if "description" in found:
        found["description"] = text_or_stdin(found["description"]).strip() or None
    return cast(Fields, found)


def beside_in(given: dict[str, Any]) -> "Beside | None":
    if given["before"] is None and given["after"] is None:
        return None
    from xledger.commands.services.scopes.placing import Beside

    if sum(given[name] is not None for name in ("before", "after", "rank", "priority")) > 1:
        raise click.UsageError("--before or --after sets both the rank and the priority, so give it alone.")
    return Beside(given["before"] or given["after"] or "", is_after=given["before"] is None)


def check_of_each_item(checks: tuple[str, ...], flag: str) -> list[str | None]:
    remaining, found = iter(checks), list[str | None]()
    for name in given_order():
        if name == "items":
            found.append(None)
        elif name == "checks":
            if not found or found[-1]:
                raise click.UsageError(f"Each --check must follow an {flag} of its own.")
            found[-1] = next(remaining)
    return found
