"""What the verbs that record a decision share."""

import click

from xledger.commands.cli.output import Reply
from xledger.commands.services.triage.decide import OneDecided, Outcome

comment_option = click.option("--reason", "--comment", help="Why, for the record.")


def decided(done: OneDecided) -> Reply:
    return Reply(done.as_json(), outcome_line(done.outcome, dry_run=done.dry_run))


def outcome_line(outcome: Outcome, *, dry_run: bool) -> str:
    if dry_run:
        label = "Would record"
    elif outcome.changed:
        label = "Recorded"
    else:
        label = "No-op: already"
    line = f"{label} {outcome.decision} for {outcome.ref}"
    return f"{line}: {outcome.scope.place.path}" if outcome.scope else f"{line}."
