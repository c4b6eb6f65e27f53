"""Undoing."""

import re

import click

from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import dry_run_option, reason_option, verb
from xledger.commands.old.call import Call
from xledger.commands.services.results import change_line, summary
from xledger.commands.services.scopes.lookup import events_starting, resolve
from xledger.commands.work.tracked.briefs import Briefs
from xledger.ledger.errors import Refusal, command
from xledger.ledger.scope.undo import UNDOABLE
from xledger.ledger.scope.undo import undo as rule
from xledger.ledger.store import log
from xledger.ledger.store.event import Event


@verb("scope:undo", "rate-limit", acts=True)
@click.argument("target", metavar="[SCOPE|EVENT]", required=False)
@click.option("--decision-id", metavar="EVENT", help="The event to undo. A unique start of its id will do.")
@click.option("--batch-id", metavar="COMMAND", help="Undo all that one command did.")
@click.option("--latest", is_flag=True, help="Undo the latest act on any scope.")
@dry_run_option
@reason_option
def undo(
    call: Call,
    target: str | None,
    decision_id: str | None,
    batch_id: str | None,
    latest: bool,
    dry_run: bool,
    reason: str | None,
) -> Reply:
    """Reverse a transition, an edit or a piece of evidence, by a new event.

    Given a scope, it undoes the latest act on it. Undoing an undo does the act again.
    """
    if sum(map(bool, (target, decision_id, batch_id, latest))) != 1:
        raise click.UsageError("Give exactly one of a scope, an event, --decision-id, --batch-id and --latest.")
    with call.scopes(dry_run=dry_run) as briefs:
        events = _of_batch(briefs, batch_id) if batch_id else _one(briefs, target, decision_id)
        if not events:
            raise Refusal("nothing-to-undo", "There is no such act to undo.", command("ledger:log", "--limit", "20"))
        replies = [_undo(briefs, event, "Would undo" if dry_run else "Undid", reason) for event in events]
    data = {"undone": [reply.data for reply in replies], "dry_run": dry_run}
    return Reply(data, "\n".join(str(reply.text) for reply in replies))


def _undo(briefs: Briefs, event: Event, label: str, reason: str | None) -> Reply:
    scope = briefs.load(event.stream)
    recorded = briefs.apply(scope.name, rule(briefs.work.stream(scope.name), event, briefs.work.author.at, reason))
    after, act = briefs.load(scope.name), f"{event.type} {event.id[:12]}"
    line = change_line(f"{label} {act} on", scope, after, recorded) if recorded else f"No-op: {act} is already undone"
    return Reply(summary(after, recorded) | {"undoes": event.id, "type": event.type}, line)


def _of_batch(briefs: Briefs, batch: str) -> list[Event]:
    """The last act of a command on each scope. An outside edit that it only recorded on the way stays."""
    acts = [event for event in log.of_command(briefs.work.db, batch) if event.type in UNDOABLE]
    return list({event.stream: event for event in acts if "/" not in event.stream}.values())


def _one(briefs: Briefs, target: str | None, event_id: str | None) -> list[Event]:
    prefix = event_id or (target if target and re.fullmatch("[0-9a-f]{8,64}", target) else None)
    found = events_starting(briefs.work.project, prefix) if prefix else []
    if found or event_id:
        return [event for event in found if "/" not in event.stream or event.type in UNDOABLE]
    if target:
        name = briefs.load(resolve(briefs.work.project, target)).name
        return [event for event in briefs.work.stream(name) if event.type in UNDOABLE][-1:]
    acts = f"WHERE type IN ({', '.join('?' * len(UNDOABLE))}) AND instr(stream, '/') = 0"
    return list(log.select(briefs.work.db, f"{acts} ORDER BY position DESC LIMIT 1", *UNDOABLE))
