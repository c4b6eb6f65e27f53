import os
from functools import partial
from typing import Any, cast

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT, person_option, reason_option, scopes_argument
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.scope._fields import (
    beside_in,
    check_of_each_item,
    check_option,
    field_options,
    fields_in,
)
from xledger.commands.services.planning import edit as editing
from xledger.commands.services.results import Change
from xledger.ledger.errors import BadUsage
from xledger.ledger.scope.editing import BriefEdit
from xledger.ledger.scope.fields import Fields
from xledger.ledger.scope.item_edits import ItemEdits, NewItem

_EMPTY: dict[str, object] = {
    **dict.fromkeys(("description", "rank", "priority", "assignee", "due", "parent")),
    **dict.fromkeys(("tags", "file-scope", "commands"), ()),
}


@verb("scope:edit", 'rate-limit --priority high --due 2w --add-item "The lock ends after an hour"', takes_actor=True)
@scopes_argument
@click.option("--title", type=TEXT, help="What the work is. The scope keeps its name.")
@field_options
@click.option("--remove-tag", "remove_tags", type=TEXT, multiple=True, help="Take this tag off. Repeatable.")
@click.option("--remove-dependency", "removed", multiple=True, metavar="SCOPE", help="Stop waiting for it. Repeatable.")
@click.option("--add-item", "items", type=TEXT, multiple=True, help="Add a criterion. Repeatable.")
@check_option
@click.option("--reword-item", "reworded", type=(str, TEXT), multiple=True, metavar="ITEM TEXT", help="Repeatable.")
@click.option(
    "--set-check",
    "new_checks",
    nargs=2,
    multiple=True,
    metavar="ITEM COMMAND",
    help="The command that proves a criterion; an empty one takes it out. Repeatable.",
)
@click.option("--remove-item", "removed_items", multiple=True, metavar="ITEM", help="Repeatable.")
@click.option(
    "--clear",
    type=click.Choice(list(_EMPTY)),
    metavar="FIELD",
    multiple=True,
    help=f"Empty one of: {', '.join(_EMPTY)}.",
)
@click.option("--editor", metavar="COMMAND", help="Open this in place of $VISUAL or $EDITOR, even off a terminal.")
@reason_option
@person_option
def edit(caller: Caller, scopes: tuple[str, ...], editor: str | None, reason: str | None, **given: Any) -> Reply:
    """Change one scope or several. With no flag, one scope opens in your editor.

    An ITEM is a criterion's id or its position, as scope:show gives them before the edit.
    """
    if any(each not in (None, ()) for each in given.values()):
        if editor:
            raise click.UsageError("Give --editor or the changes, not both.")
        done = editing.edit(caller, scopes, _wanted(given), reason)
    else:
        from xledger.commands.services.planning.edit_text import edit_as_text

        if len(scopes) > 1 or not (editor or (os.isatty(0) and os.isatty(1))):
            raise click.UsageError("Say what to change. An editor opens only for one scope, and on a terminal.")
        done = edit_as_text(caller, scopes[0], partial(_run_editor, editor), reason)
    return Reply(done.as_json(), "\n".join(map(_line, done.changes)))


def _wanted(given: dict[str, Any]) -> editing.Edit:
    cleared = {name.replace("-", "_"): _EMPTY[name] for name in given["clear"]}
    if both := [name for name in cleared if name != "tags" and given[name] not in (None, ())]:
        raise click.UsageError(f"The {both[0].replace('_', ' ')} cannot be both set and cleared.")
    parent = "" if "parent" in cleared else given["parent"] and TEXT.convert(given["parent"], None, None)
    fields = fields_in(given, "title", "parent") | cast(Fields, {k: v for k, v in cleared.items() if k != "parent"})
    for flag, pairs in (("--reword-item", given["reworded"]), ("--set-check", given["new_checks"])):
        if len(dict(pairs)) < len(pairs):
            raise click.UsageError(f"{flag} is given twice for one item.")
    added = map(NewItem, given["items"], check_of_each_item(given["checks"], "--add-item"))
    checks = {label: check.strip() or None for label, check in given["new_checks"]}
    items = ItemEdits(list(added), dict(given["reworded"]), checks, given["removed_items"])
    brief = BriefEdit(fields, given["tags"], given["remove_tags"], items)
    return editing.Edit(brief, beside_in(given), parent, given["depends_on"], given["removed"])


def _run_editor(editor: str | None, text: bytes) -> bytes:
    try:
        return click.edit(text, editor, extension=".md", require_save=False) or b""
    except (click.ClickException, ValueError) as error:  # the second is for a command with an unclosed quote
        raise BadUsage("editor-failed", f"{error}. Nothing was changed.", "Set EDITOR, or give flags.") from None


def _line(change: Change) -> str:
    parts = ", ".join(each.replace("_", " ") for each in editing.changed_parts(change))
    return f"Edited {change.scope.name}: {parts}" if parts else f"No-op: {change.scope.name} is like that already."
