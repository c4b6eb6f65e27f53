from typing import BinaryIO

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs._report_options import read_report, report_options
from xledger.commands.services.reviews.record import record_review
from xledger.ledger.wording import counted


@verb("review:record", "rate-limit specs/reports/rate-limit.verdict.json", takes_token=True)
@report_options
@click.option("--timed-out", is_flag=True, help="The reviewer never answered, so there is no report.")
def record(
    caller: Caller,
    scope: str,
    source: BinaryIO | None,
    file: BinaryIO | None,
    report: str | None,
    seconds: float | None,
    timed_out: bool,
) -> Reply:
    """Record a review of the work as it stands: passed, failed or unverified. It exits 0 for all three."""
    given = None if timed_out else read_report(source, file, report)
    recorded = record_review(caller, scope, given, seconds=seconds, timed_out=timed_out)
    review = recorded.review
    detail = review.fault or counted(review.blocking or 0, "blocking finding")
    lines = [f"The review of {recorded.scope} {'is ' * (review.outcome == 'unverified')}{review.outcome}: {detail}."]
    if review.deferred:
        lines.append("Its deferred findings are in the backlog: xledger backlog:list")
    if recorded.decision_needed:
        lines.append("Someone else must now decide how it goes on: xledger remediation:decide")
    return Reply(recorded.as_json(), "\n".join(lines))
