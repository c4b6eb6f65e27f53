from typing import BinaryIO

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs._report_options import read_report, report_options
from xledger.commands.services.reviews.record import record_build


@verb("build:record", "rate-limit specs/reports/rate-limit.build.json", takes_token=True)
@report_options
def record(
    caller: Caller,
    scope: str,
    source: BinaryIO | None,
    file: BinaryIO | None,
    report: str | None,
    seconds: float | None,
) -> Reply:
    """Record a build or a fix. It is unfinished if any of its agents gave no answer (a `dead` surface)."""
    recorded = record_build(caller, scope, read_report(source, file, report), seconds=seconds)
    unfinished = f", unfinished ({recorded.fault})" if recorded.fault else ""
    return Reply(recorded.as_json(), f"Recorded the {recorded.phase} of {recorded.scope}{unfinished}.")
