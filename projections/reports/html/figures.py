"""What the report shows, gathered in one pass over the log."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from itertools import accumulate, takewhile
from math import ceil
from typing import Any, NamedTuple

from xledger.ledger.audit import Lookup
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import FOLDER_OF, FOLDERS
from xledger.ledger.lease.owners import labelled
from xledger.ledger.roadmap.audit import RoadmapAudit
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event
from xledger.ledger.store.kinds import kind_of
from xledger.ledger.store.stream import Stream
from xledger.ledger.times import EPOCH, before, timestamp
from xledger.projections.read import flow, roadmaps
from xledger.projections.reports import audit, timeline
from xledger.projections.reports.timeline import Period

DAY = timedelta(days=1)

_SAMPLES = 90
_MAX_BARS = 40


class Completion(NamedTuple):
    at: datetime
    name: str
    lead_days: float | None
    cycle_days: float | None


class Figures:
    def __init__(
        self, streams: Iterable[Stream[Any]], now: datetime, approval: Callable[[Event], str], lookup: Lookup
    ) -> None:
        self.now = now
        self.scopes: list[Object] = []
        self.roadmaps: list[Object] = []
        self.completions: list[Completion] = []
        self._periods: list[Period] = []
        auditor = audit.Audit(approval, lookup)
        for stream in streams:
            auditor.feed(stream)
            if kind_of(stream.name) == "scope":
                self._add_scope(stream)
            elif kind_of(stream.name) == "roadmap" and stream.state:
                self.roadmaps.append({"path": stream.state.path, **roadmaps.summary(RoadmapAudit(stream))})
        self.findings = auditor.findings()
        # A brief with no date at all is adopted at the epoch, which would flatten every chart.
        starts = (each.start for each in self._periods if EPOCH < each.start < now)
        self.start = min(starts, default=before(now, DAY))

    def cumulative_flow(self) -> tuple[list[datetime], dict[str, list[int]]]:
        """Evenly spaced moments, and how many scopes each folder held at each of them."""
        moments = [self.start + (self.now - self.start) * step / _SAMPLES for step in range(_SAMPLES + 1)]
        # The one extra slot takes the periods that have not ended, and is left out of the result.
        changes = {folder: [0] * (_SAMPLES + 2) for folder in FOLDERS}
        for status, start, end in self._periods:
            changes[FOLDER_OF[status]][bisect_left(moments, start)] += 1
            changes[FOLDER_OF[status]][bisect_left(moments, end) if end else -1] -= 1
        return moments, {folder: list(accumulate(each[:-1])) for folder, each in changes.items()}

    def throughput(self) -> tuple[int, dict[datetime, int]]:
        """How many days one bar covers (one, or whole weeks), and the completions in each bar by its first day."""
        first = self.start.replace(hour=0, minute=0, second=0, microsecond=0)
        days = (self.now - first).days + 1
        width = 1 if days <= _MAX_BARS else 7 * ceil(days / (7 * _MAX_BARS))
        counts = Counter((each.at - first).days // width for each in self.completions)
        return width, {first + DAY * width * bar: counts[bar] for bar in range(ceil(days / width))}

    def ageing(self) -> list[Object]:
        """The work in progress, oldest first."""
        found = (each for each in self.scopes if each["folder"] in ("pending", "active"))
        return sorted(found, key=lambda each: -each["days"])

    def _add_scope(self, stream: Stream[Any]) -> None:
        periods, scope = timeline.periods(stream), stream.state
        self._periods += periods
        rows: list[Any] = flow.rows(stream)
        for _, kind, at, *spans in rows:
            if kind == "completed":
                lead, cycle = (None if span is None else span / DAY.total_seconds() for span in spans)
                self.completions.append(Completion(datetime.fromisoformat(at), stream.name, lead, cycle))
        if scope:
            self.scopes.append(self._card(stream, scope, periods))

    def _card(self, stream: Stream[Scope], scope: Scope, periods: list[Period]) -> Object:
        """What the page's script needs to show a scope. `days` is how long it has been in its folder."""
        *_, entered = takewhile(lambda each: FOLDER_OF[each.status] == scope.folder, reversed(periods))
        return {
            "name": scope.name,
            "title": scope.brief.title or scope.name,
            "folder": scope.folder,
            "status": scope.status,
            "holder": labelled(scope.holder.actor or "") if scope.holder and scope.folder == "active" else None,
            "days": round(max(0.0, (self.now - entered.start) / DAY), 2),
            "events": [
                [timestamp(each["at"]), each["type"], each["actor"], each["summary"], each["id"][:12]]
                for each in timeline.entries([stream])
            ],
        }
