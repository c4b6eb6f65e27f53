"""Lifecycle statistics over a window of time."""

from datetime import timedelta

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.moments import span_since
from xledger.commands.services.service import service
from xledger.commands.work.report import report
from xledger.commands.work.standing.places import Places
from xledger.commands.work.tracked import folders
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.times import before, exact, instant, timestamp
from xledger.projections.read import scopes
from xledger.projections.reports import stats


@service
def lifecycle_stats(caller: Caller, since: str = "7d", as_of: str | None = None, *, here: bool = False) -> Object:
    """The window ends now or at `as_of`. `since` is its length, or its start as a time or a git ref."""
    now = instant(as_of) or clock.now()
    span = span_since(caller, since, exact(now))
    with report(caller, as_of, or_blank=True, here=here) as project:
        start, end = exact(before(now, span)), exact(now)
        return {
            "since": since,
            "since_ms": span // timedelta(milliseconds=1),
            "as_of": timestamp(end),
            "window_start": timestamp(start),
            "project_root": caller.checkout.root,
            "lifecycle_root": caller.checkout.full(folders.layout(project)),
            **stats.counts(project.db, start, end),
            "semantics": stats.SEMANTICS,
            "flow": stats.flow(project.db, start, end),
            "steps": stats.steps(project.db, start, end),
            "elsewhere": [
                {"name": name, "folder": folder, "place": place._asdict(), "where": str(place)}
                for name, place in Places(project).of_streams().items()
                if (folder := scopes.folder_of(project.db, name))
            ],
        }
