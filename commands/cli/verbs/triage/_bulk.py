"""The four `triage:bulk-` verbs, which differ only in their decision."""

from typing import Any

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    dry_run_option,
    limit_option,
    reason_option,
    repo_option,
)
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import Verb, verb
from xledger.commands.cli.verbs.triage._decisions import outcome_line
from xledger.commands.services.triage.decide import BulkDecision, Selection, in_bulk
from xledger.ledger.wording import counted


def bulk_verb(decision: BulkDecision) -> Verb:
    @repo_option
    @click.option("--label", "labels", multiple=True, help="Only those with this label. Repeatable.")
    @click.option("--author", help="Only those opened by this login.")
    @click.option(
        "--age-days",
        "min_age_days",
        type=click.IntRange(0, 10**6),
        metavar="N",
        help="Only those opened at least N days ago.",
    )
    @click.option(
        "--all", "everything", is_flag=True, help="Use no filter. To close every issue on GitHub, this is required."
    )
    @click.option("--re-action", "reconsider", is_flag=True, help="Also those that were deferred or lack criteria.")
    @reason_option
    @limit_option
    @dry_run_option
    def run(caller: Caller, reason: str | None, dry_run: bool, **selection: Any) -> Reply:
        done = in_bulk(caller, decision, Selection(**selection), reason, dry_run=dry_run)
        lines = [outcome_line(each, dry_run=dry_run) for each in done.outcomes]
        return Reply(done.as_json(), "\n".join([*lines, f"{counted(len(lines), 'issue')} in all."]))

    run.__doc__ = f"As triage:{decision}, for each open issue in the cache that matches and has no decision."
    return verb(f"triage:bulk-{decision}", "--label stale --dry-run", takes_actor=True)(run)
