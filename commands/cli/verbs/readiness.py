from typing import BinaryIO

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs._report_options import read_report, report_options
from xledger.commands.services.reviews.record import record_readiness


@verb("readiness:record", "rate-limit specs/reports/rate-limit.readiness.json", takes_token=True)
@report_options
def record(
    caller: Caller,
    scope: str,
    source: BinaryIO | None,
    file: BinaryIO | None,
    report: str | None,
    seconds: float | None,
) -> Reply:
    """Record whether a scope can be built. NOT-READY stops work on it until its plan changes."""
    recorded = record_readiness(caller, scope, read_report(source, file, report), seconds=seconds)
    lines = [f"Recorded {recorded.verdict} for {recorded.scope}.", *recorded.gaps]
    return Reply(recorded.as_json(), "\n  ".join(lines))
