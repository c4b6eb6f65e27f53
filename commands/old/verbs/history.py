"""Reading history: the log, one scope's timeline, and what changed between two moments."""

import csv
import io
import re
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any

import click

from xledger.commands.adapters import clock
from xledger.commands.cli import output
from xledger.commands.cli.options import Instant, Since, as_of_option, limit_option, scope_argument
from xledger.commands.cli.output import NOTHING, Reply, Table
from xledger.commands.old.call import Call, verb
from xledger.commands.services.scopes.lookup import event_named, stream_named
from xledger.commands.work.project import Project
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.kinds import is_brief
from xledger.ledger.store import log
from xledger.ledger.times import exact, instant, spoken, timestamp
from xledger.ledger.wording import one_line
from xledger.projections.reports import timeline

_COLUMNS = (
    "id",
    "stream",
    "type",
    "at",
    "actor",
    "session",
    "command",
    "summary",
    "authority",
    "reconstructed",
    "redacted",
)
_POLL_SECONDS = 0.25


@verb("ledger:log", "--scope rate-limit --type 'evidence.*'")
@click.option(
    "--scope",
    "--stream",
    "references",
    multiple=True,
    help="Of this scope or stream. Repeatable, as are the next three.",
)
@click.option("--type", "types", multiple=True, help="Of this type. * is a wildcard.")
@click.option("--actor", "actors", multiple=True, help="By this actor.")
@click.option("--session", "sessions", multiple=True, help="In this session.")
@click.option("--since", type=Since(), help="From then on.")
@click.option("--as-of", "--until", "until", type=Instant(), help="Up to then.")
@click.option("--limit", type=click.IntRange(0, 10**9), metavar="N", help="Only the last N.")
@click.option("--follow", "-f", is_flag=True, help="Go on printing events as they come. JSON is then one to a line.")
@click.option(
    "--format", "style", type=click.Choice(["text", "json", "csv"]), default="text", help="How to print them."
)
@click.option("--csv", "as_csv", is_flag=True, help="As --format csv.")
def show_log(
    call: Call,
    references: tuple[str, ...],
    limit: int | None,
    follow: bool,
    style: str,
    as_csv: bool,
    **conditions: Any,
) -> Reply:
    """List events, oldest first."""
    style = "json" if call.as_json else "csv" if as_csv else style
    with call.reading() as project:
        wanted, seen = (
            log.Filter([name for each in references for name in _streams(project, each)], **conditions),
            log.count(project.db),
        )
        found = map(
            timeline.entry, log.matching(project.db, wanted._replace(positions=(0, seen)) if follow else wanted, limit)
        )
        if style == "csv":
            _print([dict(zip(_COLUMNS, _COLUMNS, strict=True))], style)
        _print_list(found) if style == "json" and not follow else _print(found, style)
    while follow:
        sys.stdout.flush()
        time.sleep(_POLL_SECONDS)
        with call.reading() as project:  # opening it again takes in what git has brought
            positions = seen, (seen := log.count(project.db))
            _print(map(timeline.entry, log.matching(project.db, wanted._replace(positions=positions))), style)
    return Reply(NOTHING, "")


def _streams(project: Project, reference: str) -> list[str]:
    """A scope's reviews are part of its story."""
    name = stream_named(project, reference)
    return [name, f"review/{name}"]


def _print_list(entries: Iterator[Object]) -> None:
    sys.stdout.write("[")
    sys.stdout.writelines(f"{',' * bool(number)}\n{output.json_line(each)}" for number, each in enumerate(entries))
    sys.stdout.write("\n]\n")


def _print(entries: Iterable[Object], style: str) -> None:
    for each in entries:
        if style == "csv":
            cells = (output.json_line(each[key]) if isinstance(each[key], dict) else each[key] for key in _COLUMNS)
            csv.writer(row := io.StringIO(), lineterminator="").writerow(map(output.csv_cell, cells))
            line = row.getvalue()
        else:
            line = output.json_line(each) if style == "json" else _line(each, each["stream"])
        output.print_text(line, sys.stdout)


def _line(entry: Object, *more: str) -> str:
    authority = entry["authority"] or {}
    under = f"as {authority.get('role')} under {authority.get('lease')}'s lease " * ("lease" in authority)
    under += f"under {authority.get('grant')}" * ("grant" in authority)
    parts = (timestamp(entry["at"]), entry["id"][:12], entry["type"], *more, entry["actor"], under, entry["summary"])
    return "  ".join(filter(None, map(one_line, parts)))


@verb("scope:history", "rate-limit")
@scope_argument
@as_of_option
def history(call: Call, scope: str, as_of: str | None) -> Reply:
    """Tell who did what to a scope, and how long it spent in each status."""
    with call.reading() as project:
        stream, reviews = (project.stream(name).as_of(as_of) for name in _streams(project, scope))
    if not (stream.events and is_brief(stream.name)):
        raise Refusal(
            "scope-not-found", f"{stream.name} has no history{' by then' * bool(as_of)}.", command("scope:list")
        )
    now, entries, totals = instant(as_of) or clock.now(), timeline.entries(stream, reviews), Counter[str]()
    periods = [_period(each, now) for each in timeline.periods(stream) if each.status]
    for each in periods:
        totals[each["status"]] += each["seconds"]
    lines = [
        one_line(stream.state.brief.title if stream.state else stream.name),
        *(f"  {_line(each)}" for each in entries),
    ]
    spent = (f"{each['status']} {spoken(each['seconds'])}{'' if each['to'] else ' so far'}" for each in periods)
    data = {"name": stream.name, "events": entries, "periods": periods, "seconds_by_status": dict(totals)}
    return Reply(data, "\n".join([*lines, f"Time: {' -> '.join(spent)}"]))


def _period(period: timeline.Period, now: datetime) -> Object:
    seconds = max(0, round(((period.end or now) - period.start).total_seconds()))
    return {
        "status": period.status,
        "from": exact(period.start),
        "to": period.end and exact(period.end),
        "seconds": seconds,
    }


@verb("ledger:diff", "2026-07-01 now")
@click.argument("start", metavar="FROM")
@click.argument("end", metavar="TO", default="now")
@limit_option
def diff(call: Call, start: str, end: str, limit: int | None) -> Reply:
    """Show how the briefs changed between two moments. Each is a time, an event or `now`."""
    with call.reading() as project:
        start, end = _moment(project, start), _moment(project, end)
        touched = {
            event.stream for event in log.matching(project.db, log.Filter(since=min(start, end), until=max(start, end)))
        }
        differences = (
            timeline.difference(project.stream(name), start, end) for name in sorted(filter(is_brief, touched))
        )
        found = list(islice(filter(None, differences), limit))
    rows = [
        (
            each["change"],
            each["name"],
            " -> ".join(dict.fromkeys(side["status"] for side in (each["from"], each["to"]) if side)),
            ", ".join(each["fields"][:5]),
        )
        for each in found
    ]
    return Reply(found, Table(("Change", "Name", "Status", "Fields"), rows, "No changes."))


def _moment(project: Project, typed: str) -> str:
    moment = clock.now() if typed == "now" else instant(typed)
    if moment is None and not re.fullmatch("[0-9a-f]{6,64}", typed):
        raise click.UsageError(f"{typed!r} is not an ISO time, an event or `now`.")
    return exact(moment) if moment else event_named(project, typed).at
