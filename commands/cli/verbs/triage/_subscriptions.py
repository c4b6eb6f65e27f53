"""What the verbs that change the triage rules share."""

import json
from collections.abc import Mapping
from typing import TypeVar

import click

from xledger.commands.cli.options import ISSUE_NUMBER, TEXT, options
from xledger.commands.cli.output import Reply
from xledger.commands.services.authority.policy import PolicyChange

T = TypeVar("T")

subject_options = options(
    click.option("--label", type=TEXT, multiple=True, help="The issues with this label."),
    click.option("--milestone", type=TEXT, multiple=True, help="Those in this milestone."),
    click.option("--issue", type=ISSUE_NUMBER, multiple=True, metavar="N", help="This one, even once it is closed."),
)


def at_most_one(given: Mapping[str, tuple[T, ...]]) -> tuple[str, T] | None:
    found = [(key, value) for key, values in given.items() for value in values]
    if len(found) > 1:
        raise click.UsageError("Make one change at a time.")
    return found[0] if found else None


def exactly_one(given: Mapping[str, tuple[T, ...]]) -> tuple[str, T]:
    if found := at_most_one(given):
        return found
    raise click.UsageError("Give --label, --milestone or --issue.")


def changed(change: PolicyChange) -> Reply:
    now = json.dumps(change.value, ensure_ascii=False)
    return Reply(
        change.as_json(), f"Set {change.field} to {now}." if change.recorded else f"No-op: {change.field} is {now}."
    )
