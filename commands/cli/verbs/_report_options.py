"""How `readiness:record`, `build:record` and `review:record` are given a report."""

from typing import BinaryIO

import click

from xledger.commands.cli.options import SECONDS, options, scope_argument
from xledger.commands.services.reviews.record import Report
from xledger.ledger.formats.cohorte import MAX_BYTES

report_options = options(
    scope_argument,
    click.argument("source", metavar="[FILE]", type=click.File("rb"), required=False),
    click.option("--file", "--from-file", type=click.File("rb"), help="The report's file, in place of FILE."),
    click.option("--report", metavar="JSON", help="The report itself, in place of a file."),
    click.option("--seconds", type=SECONDS, metavar="N", help="How long the phase took."),
)


def read_report(source: BinaryIO | None, file: BinaryIO | None, report: str | None) -> Report:
    """Read the report before the service takes the write lock, since it may come through a slow pipe."""
    if sum(each is not None for each in (source, file, report)) != 1:
        raise click.UsageError("Give one report: a FILE, - for stdin, or --report JSON.")
    if opened := source or file:
        # One byte over the limit is enough for the service to refuse it.
        return Report(opened.read(MAX_BYTES + 1), str(getattr(opened, "name", "")))
    return Report((report or "").encode())
