import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    dry_run_option,
    person_option,
    reason_option,
)
from xledger.commands.cli.output import Reply, change_line
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes import undo as undoing


@verb("scope:undo", "rate-limit", takes_token=True)
@click.argument("target", metavar="[SCOPE|EVENT]", required=False)
@click.option("--decision-id", metavar="EVENT", help="The event to undo. A unique start of its id will do.")
@click.option("--batch-id", metavar="COMMAND", help="Undo all that one command did.")
@click.option("--latest", is_flag=True, help="Undo the latest act on any scope in this checkout.")
@click.option("--force", is_flag=True, help="Go over the WIP cap, on record.")
@dry_run_option
@reason_option
@person_option
def undo(
    caller: Caller,
    target: str | None,
    decision_id: str | None,
    batch_id: str | None,
    latest: bool,
    force: bool,
    dry_run: bool,
    reason: str | None,
) -> Reply:
    """Reverse a transition, an edit, a piece of evidence or a removal, by a new event.

    Given a scope, it undoes the latest of those. Undoing an undo does the act again.
    An undo must pass the gates of the status that it leads to, and only a person can bring back a waiver.
    """
    if sum(map(bool, (target, decision_id, batch_id, latest))) != 1:
        raise click.UsageError("Give exactly one of a scope, an event, --decision-id, --batch-id and --latest.")
    undone = undoing.undo(
        caller, target=target, event_id=decision_id, batch=batch_id, reason=reason, force=force, dry_run=dry_run
    )
    lines = [_line(each, "Would undo" if dry_run else "Undid") for each in undone]
    return Reply({"undone": [each.as_json() for each in undone], "dry_run": dry_run}, "\n".join(lines))


def _line(undone: undoing.Undoing, label: str) -> str:
    act = f"{undone.event.type} {undone.event.id[:12]}"
    return (
        change_line(f"{label} {act} on", undone.change) if undone.change.events else f"No-op: {act} is already undone"
    )
