"""Reading history: the log, one scope's timeline, and what changed between two moments."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.moments import moment
from xledger.commands.services.scopes.lookup import event_named, events_starting, names_of, stream_named
from xledger.commands.services.service import service
from xledger.commands.work.open import read
from xledger.commands.work.project import Project
from xledger.commands.work.standing.places import standings
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.lease.owners import labelled
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store import log
from xledger.ledger.store.event import Event
from xledger.ledger.store.kinds import is_brief
from xledger.ledger.times import instant
from xledger.projections.read.periods import Period, periods
from xledger.projections.reports import timeline

if TYPE_CHECKING:
    from xledger.projections.reports.findings import Finding

_POLL_SECONDS = 0.25

Receiver = Callable[[Iterator[Object]], None]
"""Takes entries of the log. They are read from the ledger as it iterates, so it must finish before it returns."""


class LogQuery(NamedTuple):
    """An event must meet every condition that is set. Where a condition has several values, any one will do."""

    references: Sequence[str] = ()
    """Scopes or other streams, as a user would name them."""
    types: Sequence[str] = ()
    actors: Sequence[str] = ()
    sessions: Sequence[str] = ()
    since: str | None = None
    until: str | None = None
    last: int | None = None
    """Keep only this many of the latest events."""


class ScopeHistory(NamedTuple):
    name: str
    title: str
    events: list[Object]
    periods: list[Object]
    """Each stretch of time that the scope spent in one status."""

    def as_json(self) -> Object:
        totals = Counter[str]()
        for period in self.periods:
            totals[period["status"]] += period["seconds"]
        return {"name": self.name, "events": self.events, "periods": self.periods, "seconds_by_status": dict(totals)}


@service
def read_log(caller: Caller, query: LogQuery, receive: Receiver, receive_new: Receiver | None = None) -> None:
    """Pass the matching events to `receive`, oldest first, without holding the log in memory.

    Given `receive_new`, go on to pass it the events that arrive later, and never return.
    """
    with read(caller, streams=True) as project:
        streams = [name for reference in query.references for name in _with_reviews(project, reference)]
        actors, sessions = (_with_labelled(project, names) for names in (query.actors, query.sessions))
        wanted = log.Filter(streams, query.types, actors, sessions, query.since, query.until)
        seen = log.count(project.db)
        if receive_new:  # an event that arrives while these are read must not be passed on twice
            wanted = wanted._replace(positions=(0, seen))
        receive(_entries(project, log.matching(project.db, wanted, query.last)))
    if receive_new:
        _follow(caller, wanted, seen, receive_new)


@service
def scope_history(caller: Caller, reference: str, as_of: str | None = None) -> ScopeHistory:
    from xledger.commands.services.reports.audit import findings_in

    with read(caller) as project:
        names = names_of(project, stream_named(project, reference))
        return history_in(project, names, findings_in(UnitOfWork(project), set(names), as_of), as_of)


def history_in(project: Project, names: Sequence[str], found: "Sequence[Finding]", as_of: str | None) -> ScopeHistory:
    """`names` are all that the scope has had. Each event lists the audit's findings on it."""
    streams = [project.stream(name).as_of(as_of) for name in names]
    stream = next((each for each in streams if each.state), streams[0])
    if not (stream.events and is_brief(stream.name)):
        when = " by then" if as_of else ""
        raise Refusal("scope-not-found", f"{stream.name} has no history{when}.", command("scope:list"))
    now = instant(as_of) or clock.now()
    spells = sorted((period for each in streams for period in periods(each)), key=lambda each: each.start)
    reviews, comments = (project.stream(name).as_of(as_of) for name in _beside(names[0]))
    events = timeline.entries(streams, reviews, sorted(comments, key=lambda each: each.at))
    events = timeline.with_findings(events, found)
    title = stream.state.brief.title if stream.state else stream.name
    return ScopeHistory(stream.name, title, events, [_period_json(each, now) for each in spells if each.status])


@service
def differences(caller: Caller, start: str, end: str = "now", limit: int | None = None) -> list[Object]:
    """How each brief changed between two moments. A moment is a time, a git ref, or the start of an event's id."""
    with read(caller) as project:
        start, end = _time_of(project, start), _time_of(project, end)
        between = log.matching(project.db, log.Filter(since=min(start, end), until=max(start, end)))
        names = sorted(filter(is_brief, {event.stream for event in between}))
        found = (timeline.difference(project.stream(name), start, end) for name in names)
        return list(islice(filter(None, found), limit))


def _follow(caller: Caller, wanted: log.Filter, seen: int, receive: Receiver) -> None:
    while True:
        time.sleep(_POLL_SECONDS)
        seen, entries = _entries_after(caller, wanted, seen)
        receive(iter(entries))


@service
def _entries_after(caller: Caller, wanted: log.Filter, seen: int) -> tuple[int, list[Object]]:
    with read(caller) as project:  # opening the ledger again imports any event files that git has brought
        latest = log.count(project.db)
        return latest, list(_entries(project, log.matching(project.db, wanted._replace(positions=(seen, latest)))))


def _entries(project: Project, events: Iterable[Event]) -> Iterator[Object]:
    standing = standings(project)
    return (timeline.entry(event) | {"standing": standing(event)} for event in events)


def _with_reviews(project: Project, reference: str) -> list[str]:
    """The stream under each of its names, and then the others that belong to its history."""
    names = names_of(project, stream_named(project, reference))
    return [*names, *_beside(names[0])]


def _beside(first_name: str) -> list[str]:
    return [f"review/{first_name}", f"comment/{first_name}"]


def _period_json(period: Period, now: datetime) -> Object:
    length = (instant(period.end) or now) - datetime.fromisoformat(period.start)
    seconds = max(0, round(length.total_seconds()))
    return {"status": period.status, "from": period.start, "to": period.end, "seconds": seconds}


def _time_of(project: Project, typed: str) -> str:
    if re.fullmatch("[0-9a-f]{6,64}", typed) and not clock.typed(typed) and (found := events_starting(project, typed)):
        return found[0].at
    try:
        return moment(project.caller, typed)
    except BadUsage:
        if re.fullmatch("[0-9a-f]{6,64}", typed):
            return event_named(project, typed).at
        raise


def _with_labelled(project: Project, names: Sequence[str]) -> list[str]:
    """The names, and the sessions that any of them is the short label of."""
    sessions = log.host_sessions(project.db) if any(":" in each for each in names) else []
    return [*names, *(each for each in sessions if labelled(each) in names)]
