"""The process cost."""

import os
import re
from datetime import timedelta

import click

from xledger.commands.adapters import clock
from xledger.commands.adapters.checkout import read_generated
from xledger.commands.cli.options import as_of_option
from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.ledger.times import before, duration, exact, instant
from xledger.projections.reports import process_cost
from xledger.projections.reports.process_cost import METRICS


def _timings(call: Call) -> list[tuple[str, str, float]]:
    """cohorte keeps its log in the main checkout. It is read as it stands, and not recorded."""
    repository = call.checkout.repository
    roots = dict.fromkeys([call.checkout.root, *([os.path.dirname(repository.common)] if repository else [])])
    logs = [read_generated(call.checkout._replace(root=root), METRICS) for root in roots]
    if not any(logs):
        return []
    from xledger.ledger.formats.cohorte import timings

    return timings(b"\n".join(filter(None, logs)).decode(errors="replace"))


@verb("value:show", "--window 30d", formats=True)
@click.option("--window", default="7d", metavar="W", help="Days, hours or minutes: 7d (the default), 12h, 30m.")
@as_of_option
def show(call: Call, window: str, as_of: str | None) -> Reply:
    """Show what the session ritual and the phases of work cost, and what the gates caught."""
    span = duration(window) if re.fullmatch(r"\s*[0-9]{1,8}[dhm]\s*", window.lower()) else None
    if span is None:  # Directive falls back too, and scripts count on exit 0
        call.warnings.append(f"{window!r} is not a window such as 7d, 12h or 30m, so 7d is used.")
        span = timedelta(days=7)
    ms = span // timedelta(milliseconds=1)
    label = next(
        (f"{ms // size}{unit}" for unit, size in (("d", 86_400_000), ("h", 3_600_000)) if not ms % size), f"{ms}ms"
    )
    with call.report(as_of, or_blank=True) as project:
        end = instant(as_of) or clock.now()
        data = {
            "windowLabel": label,
            "windowMs": ms,
            **process_cost.rollup(project.db, (exact(before(end, span)), exact(end)), label, _timings(call)),
        }
    return Reply(data, process_cost.as_text(data))
