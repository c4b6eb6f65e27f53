from typing import Any, BinaryIO

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT, reason_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.scope._fields import (
    beside_in,
    check_of_each_item,
    check_option,
    field_options,
    fields_in,
)
from xledger.commands.services.scopes.create import create as create_scope
from xledger.ledger.errors import command
from xledger.ledger.scope.planning import short_id
from xledger.ledger.wording import counted, one_line


@verb("scope:create", '--title "Rate-limit logins" --item "Five failures lock the account"', takes_actor=True)
@click.option("--title", type=TEXT, help="What the work is.")
@click.option("--item", "--add-item", "items", type=TEXT, multiple=True, help="An acceptance criterion. Repeatable.")
@check_option
@field_options
@click.option("--from", "--file", "source", type=click.File("rb"), help="A plan in Markdown, in place of the above.")
@click.option("--dry-run", is_flag=True, help="With --from: say what it would create, and change nothing.")
@reason_option
def create(caller: Caller, source: BinaryIO | None, dry_run: bool, reason: str | None, **given: Any) -> Reply:
    """Write a new brief into proposed/, or a whole epic from one Markdown file.

    Under a heading go a description, criteria, and any of Priority, Rank, Tags, Assignee, Due, Parent, Depends on,
    Files and Acceptance command. The stories are ranked in their order.

    \b
      # Checkout
      Priority: high
      ## Basket
      - [ ] An item can be added
        Check: pytest tests/test_basket.py
      ## Payment
      Depends on: Basket
      - [ ] A card is charged once
    """
    if source:
        if any(each not in (None, ()) for each in given.values()):
            raise click.UsageError("With --from, the file gives every field.")
        return _from_file(caller, source, reason, dry_run=dry_run)
    if dry_run or given["title"] is None:
        raise click.UsageError("--dry-run goes with --from." if dry_run else "Give a --title, or a plan --from a file.")
    checks = check_of_each_item(given["checks"], "--item")
    named = (given[each] for each in ("title", "items", "tags", "parent", "depends_on"))
    title, items, tags, parent, depends_on = named
    change = create_scope(
        caller, title, items, tags, parent, depends_on, reason, checks, fields=fields_in(given), beside=beside_in(given)
    )
    data = change.as_json() | {"short_id": short_id(change.scope.first_name)}
    return Reply(data, f"Created {change.scope.place.path} (id {data['short_id']})")


def _from_file(caller: Caller, source: BinaryIO, reason: str | None, *, dry_run: bool) -> Reply:
    from xledger.commands.services.planning.epic import create_epic
    from xledger.ledger.formats.plan_markdown import MAX_BYTES

    made = create_epic(caller, source.read(MAX_BYTES + 1), getattr(source, "name", "stdin"), reason, dry_run=dry_run)
    ids = {each.scope.name: short_id(each.scope.first_name) for each in (made.epic, *made.stories)}
    lines = []
    for each in (made.epic, *made.stories):
        brief, done = each.scope.brief, "Would create" if dry_run else "Created"
        facts = [counted(len(brief.items()), "item")] * bool(brief.items())
        facts += [f"after {', '.join(ids.get(name, name) for name in brief.dependencies)}"] * bool(brief.dependencies)
        line = f"{ids[each.scope.name]}  {one_line(brief.title)}" + f" ({'; '.join(facts)})" * bool(facts)
        lines.append(f"{done if each.events else 'Exists':<{len(done)}} {'  ' * (each is not made.epic)}{line}")
    if (new := [ids[each.scope.name] for each in made.stories if each.events]) and not dry_run:
        lines.append(f"To accept the stories: {command('scope:promote', *new)}")
    return Reply(made.as_json() | {"dry_run": dry_run}, "\n".join(lines))
