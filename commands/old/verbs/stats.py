"""Lifecycle statistics."""

from datetime import timedelta

import click

from xledger.commands.adapters import clock
from xledger.commands.cli.options import as_of_option
from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.commands.work.tracked import folders
from xledger.ledger.times import before, duration, exact, instant, timestamp
from xledger.projections.reports import stats


@verb("lifecycle:stats", "--since 30d")
@click.option("--since", default="7d", metavar="DURATION", help="The window: 24h, 7d (the default), 2w or P1DT12H.")
@as_of_option
def lifecycle_stats(call: Call, since: str, as_of: str | None) -> Reply:
    """Count scopes by folder, and transitions, lead time and cycle time in a window."""
    span = duration(since)
    if span is None:
        raise click.BadParameter(f"{since!r} is not a duration, such as 7d, 24h or P1DT12H.", param_hint="--since")
    with call.report(as_of, or_blank=True) as project:
        end = instant(as_of) or clock.now()
        window = exact(before(end, span)), exact(end)
        data = {
            "since": since,
            "since_ms": span // timedelta(milliseconds=1),
            "as_of": timestamp(window[1]),
            "window_start": timestamp(window[0]),
            "project_root": call.checkout.root,
            "lifecycle_root": call.checkout.full(folders.layout(project)),
            **stats.counts(project.db, *window),
            "semantics": stats.SEMANTICS,
            "flow": stats.flow(project.db, *window),
            "steps": stats.steps(project.db, *window),
        }
    return Reply(data, stats.as_text(data))
