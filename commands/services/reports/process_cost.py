"""The process cost over a window of time: how long the session ritual and each phase took, and what gates refused."""

import os
import re
from contextlib import suppress
from datetime import datetime, timedelta

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout, read_generated
from xledger.commands.services.moments import span_since
from xledger.commands.services.service import service
from xledger.commands.work.policy import policy
from xledger.commands.work.project import Project
from xledger.commands.work.report import report
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.times import before, duration, exact, instant
from xledger.projections.reports import token_cost
from xledger.projections.reports.process_cost import METRICS, rollup

_MS_PER_UNIT = {"d": 86_400_000, "h": 3_600_000}


@service
def process_cost(caller: Caller, window: str = "7d", as_of: str | None = None) -> Object:
    """`window` is the length or the start of the window, which ends now or at `as_of`."""
    now = instant(as_of) or clock.now()
    span = _span_of(caller, window, exact(now))
    with report(caller, as_of, or_blank=True) as project:
        return cost_in(project, span, now)


def cost_in(project: Project, span: timedelta, end: datetime) -> Object:
    ms = span // timedelta(milliseconds=1)
    label, times = _label(ms), (exact(before(end, span)), exact(end))
    cost = rollup(project.db, times, label, _cohorte_timings(project.checkout))
    cost["tokens"] = token_cost.rollup(project.db, times, policy(project)["tokenPrices"])
    return {"windowLabel": label, "windowMs": ms, **cost}


def _span_of(caller: Caller, window: str, end: str) -> timedelta:
    """A window that cannot be read is only a warning. Directive falls back too, and scripts rely on exit 0."""
    span = duration(window) if re.fullmatch(r"\s*[0-9]{1,8}[dhm]\s*", window.lower()) else None
    if duration(window) is None:
        with suppress(BadUsage):
            span = span_since(caller, window, end)
    if span is None:
        caller.warn(f"{window!r} is not a window such as 7d, 12h or 30m, so 7d is used.")
        return timedelta(days=7)
    return span


def _label(ms: int) -> str:
    """In whole days if possible, else in whole hours, else in milliseconds."""
    for unit, size in _MS_PER_UNIT.items():
        if ms % size == 0:
            return f"{ms // size}{unit}"
    return f"{ms}ms"


def _cohorte_timings(checkout: Checkout) -> list[tuple[str, str, float]]:
    """Read cohorte's log as it stands, without recording it. A worktree's log may be in the main checkout."""
    roots = [checkout.root]
    if checkout.repository:
        roots.append(os.path.dirname(checkout.repository.common))
    logs = [read_generated(checkout._replace(root=root), METRICS) for root in dict.fromkeys(roots)]
    if not any(logs):
        return []
    from xledger.ledger.formats.cohorte import timings

    return timings(b"\n".join(filter(None, logs)).decode(errors="replace"))
