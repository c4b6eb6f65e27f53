import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    TEXT,
    key_option,
    person_option,
    reason_option,
    scope_argument,
)
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes import evidence
from xledger.ledger.scope import evidence_gate

item_option = click.option(
    "--item", type=TEXT, required=True, metavar="ID", help="The criterion's id, or its position: 2.1."
)


@verb("evidence:record", "rate-limit --item 1 --kind test --pointer tests/test_login.py", takes_token=True)
@scope_argument
@item_option
@click.option(
    "--kind", type=click.Choice(evidence_gate.KINDS, case_sensitive=False), required=True, help="The kind of evidence."
)
@click.option("--pointer", type=TEXT, required=True, help="Where it can be seen: a path, a URL, a commit.")
@reason_option
def record(caller: Caller, scope: str, item: str, kind: str, pointer: str, reason: str | None) -> Reply:
    """Record the evidence that meets one criterion."""
    return _reply(evidence.record(caller, scope, item, kind, pointer, reason), item, f"{kind} evidence")


@verb(
    "evidence:waive", 'rate-limit --item 2 --disposition deferred --reason "No staging yet" --confirm', takes_actor=True
)
@scope_argument
@item_option
@click.option(
    "--disposition",
    type=click.Choice(evidence_gate.DISPOSITIONS, case_sensitive=False),
    required=True,
    help="What becomes of the criterion.",
)
@click.option("--reason", type=TEXT, required=True, help="Why it may go unmet.")
@click.option("--resume-when", help="What would bring it back.")
@click.option("--deferred-to", help="Where it is tracked now.")
@key_option
@person_option
def waive(
    caller: Caller,
    scope: str,
    item: str,
    disposition: str,
    reason: str,
    **details: str | None,
) -> Reply:
    """Let one criterion go unmet. This needs a person at a terminal."""
    return _reply(evidence.waive(caller, scope, item, disposition, reason, **details), item, f"'{disposition}'")


def _reply(recorded: evidence.Recorded, item: str, record: str) -> Reply:
    criterion = f"item {item} of {recorded.change.scope.name}"
    done = f"Recorded {record} for {criterion}." if recorded.change.events else f"No-op: {criterion} has this {record}."
    left = f"Still unmet: {', '.join(recorded.unmet)}." if recorded.unmet else "Every criterion is met."
    return Reply(recorded.as_json(), f"{done} {left}")
