"""The data of each view of the page. Every figure comes from the code that gives it to the matching verb."""

import os
from datetime import timedelta
from functools import cached_property
from itertools import islice

from xledger.commands.services.moments import span_since
from xledger.commands.services.reports import swarms
from xledger.commands.services.reports.attention import KINDS, Survey
from xledger.commands.services.reports.known_findings import KnownFindings
from xledger.commands.services.reports.process_cost import cost_in
from xledger.commands.services.reports.tree import tree_in
from xledger.commands.services.scopes.listing import Listed, Lister
from xledger.commands.work.policy import policy, roadmap_folder
from xledger.commands.work.project import Project
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import FOLDERS
from xledger.ledger.lease.owners import labelled
from xledger.ledger.store import log
from xledger.ledger.times import before, exact, instant
from xledger.projections.pages.dashboard import STATES
from xledger.projections.read import cards, flow, periods, queue, roadmaps, scopes
from xledger.projections.read.cards import Filter
from xledger.projections.reports import findings, stats
from xledger.projections.reports.findings import Finding

RANGES = ("24h", "7d", "30d", "90d", "365d", "all")
SHOWN = 25
"""How many entries a long list starts with."""

_RUNNING_SHOWN, _NEXT_SHOWN, _OF_A_KIND, _AGEING_SHOWN = 30, 6, 10, 9
_MAX_NODES = 400
_SAMPLES = 120


class Views:
    """Of one open report."""

    def __init__(self, project: Project, as_of: str | None, *, thorough: bool = False) -> None:
        self.project, self.as_of, self._is_thorough = project, as_of, thorough
        self.lister, self._db = Lister(project, as_of), project.db

    @cached_property
    def findings(self) -> KnownFindings:
        return KnownFindings(self.project, self.as_of, thorough=self._is_thorough)

    def frame(self) -> Object:
        """What every view has round it."""
        name = os.path.basename(self.project.checkout.root)
        return {"project": name, "at": exact(self.lister.now), "start": log.first_time(self._db)}

    def now(self) -> Object:
        db, lister, end = self._db, self.lister, self.lister.now
        waiting = (name for folder in ("pending", "proposed") for name in queue.ranked(db, folder))
        ready = list(islice((name for name in waiting if not lister.relations.blockers(name)), _NEXT_SHOWN))
        found = cards.named(db, ready)
        return {
            "active": self.cards(lister.listed(cards.column(db, "active", Filter(), _RUNNING_SHOWN))),
            "next": self.cards(lister.listed(found[name] for name in ready)),
            "attention": Survey(lister, _OF_A_KIND, self.findings).of(KINDS).as_json() | {"headings": KINDS},
            "swarms": [
                run | {"state": state}
                for run, state in swarms.runs(self.project, self.as_of)
                if state != swarms.STOPPED or (run["stopped_at"] or "") > exact(before(end, timedelta(days=1)))
            ],
            "totals": scopes.folder_totals(db),
            "blocked": cards.count(db, Filter(["active"], ["blocked"])),
            "wip_cap": policy(self.project)["wipCap"],
            "completed_this_week": stats.flow(db, exact(before(end, timedelta(days=7))), exact(end))["completed"],
        }

    def board(self, text: str | None, tag: str | None, limits: dict[str, int]) -> Object:
        wanted, columns = Filter(tags=[tag] if tag else [], text=text), {}
        for folder in FOLDERS:
            found = cards.column(self._db, folder, wanted, limits.get(folder, SHOWN))
            count = cards.count(self._db, wanted._replace(folders=[folder]))
            columns[folder] = {"count": count, "scopes": self.cards(self.lister.listed(found, with_landings=False))}
        return {"columns": columns, "tags": scopes.tags(self._db)}

    def graph(self, name: str | None, *, with_ended: bool) -> Object:
        return tree_in(self.lister, name, with_ended=with_ended, limit=_MAX_NODES).as_json()

    def flow(self, window: str | None) -> Object:
        db, (_, bounds) = self._db, self._range(window)
        start, end = bounds["from"], bounds["to"]
        first = max(start, log.first_time(db) or start)
        length = self.lister.now - (instant(first) or self.lister.now)
        moments = [exact(self.lister.now - length * step / _SAMPLES) for step in range(_SAMPLES, -1, -1)]
        oldest = [
            each for folder in ("active", "pending") for each in cards.first(db, Filter([folder]), "age", _AGEING_SHOWN)
        ]
        listed = roadmaps.listed(db, roadmap_folder(self.project))
        return {
            "range": bounds,
            "flow": stats.flow(db, start, end),
            "totals": scopes.folder_totals(db),
            "cumulative": {"moments": moments, "counts": periods.folder_counts(db, moments)},
            "completions": flow.completions(db, start, end),
            "ageing": self.cards(self.lister.listed(oldest[:_AGEING_SHOWN])),
            "roadmaps": [
                {key: each[key] for key in ("stream", "path", "title", *STATES)} for each in listed if each["counted"]
            ],
        }

    def cost(self, window: str | None) -> Object:
        span, bounds = self._range(window)
        cost = cost_in(self.project, span, self.lister.now)
        titles = {name: card.title for name, card in cards.named(self._db, cost["tokens"]["byScope"]).items()}
        return {"range": bounds, "titles": titles} | {
            k: cost[k] for k in ("tiers", "steps", "phases", "gates", "tokens")
        }

    def audit(self, kind: str | None, limit: int) -> Object:
        """As `ledger:audit` counts them, which is all but those that a person has closed."""
        by_status = self.findings.counts()
        counts = {each: by_status[findings.OPEN, each] + by_status[findings.MENDED, each] for each in findings.KINDS}
        found: list[Finding] = []
        for status in (findings.OPEN, findings.MENDED, findings.ACKNOWLEDGED):
            latest = (e for each in ([kind] if kind else counts) for e in self.findings.latest(status, each, limit))
            found += sorted(latest, key=lambda each: (each.at, each.id), reverse=True)
        return {
            "kinds": findings.KINDS,
            "counts": counts,
            "by_status": [[*key, count] for key, count in sorted(by_status.items())],
            "findings": self.findings_as_json(found[:limit]),
        }

    def findings_as_json(self, found: list[Finding]) -> list[Object]:
        names = {each.stream: scopes.now_named(self._db, each.stream) for each in found}
        known = cards.named(self._db, names.values())
        titles = {each["stream"]: each["title"] for each in roadmaps.listed(self._db, "")} if found else {}

        def about(stream: str) -> Object:
            card = known.get(names[stream])
            title = card.title if card else titles.get(stream) or findings.subject_of(stream)
            return {"scope": card and card.name, "title": title or stream}

        return [each._asdict() | about(each.stream) | {"actor": labelled(each.actor or "")} for each in found]

    def cards(self, found: list[Listed]) -> list[Object]:
        """With their tags, and the titles of what they wait for."""
        tags = scopes.tags_of(self._db, (each.card.name for each in found))
        others = cards.named(self._db, (blocker.name for each in found for blocker in each.blockers))
        titles = {name: card.title for name, card in others.items()}
        return [
            each.as_json()
            | {"tags": tags.get(each.card.name, []), "where": each.place and str(each.place)}
            | {"age_seconds": each.age_seconds}
            | {"blockers": [one._asdict() | {"title": titles.get(one.name)} for one in each.blockers]}
            for each in found
        ]

    def _range(self, window: str | None) -> tuple[timedelta, Object]:
        """Unless one is asked for, it is the last 30 days or, if no scope changed its status in those, all time."""
        now = self.lister.now
        if not window:
            is_lively = (periods.last_start(self._db) or "") > exact(before(now, timedelta(days=30)))
            window = "30d" if is_lively else "all"
        if window == "all":
            span = max(now - (instant(log.first_time(self._db)) or now), timedelta())
        else:
            span = span_since(self.project.caller, window, exact(now))
        return span, {"name": window, "from": exact(before(now, span)), "to": exact(now)}
