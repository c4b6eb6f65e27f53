import csv
import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli import output
from xledger.commands.cli.options import Instant, Since
from xledger.commands.cli.output import NOTHING, Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.ledger._entries import entry_line
from xledger.commands.services.reports.history import LogQuery, read_log
from xledger.ledger.formats.exact_json import Object

_COLUMNS = (
    *("id", "stream", "type", "at", "actor", "session", "command"),
    *("summary", "authority", "reconstructed", "redacted", "standing"),
)


@verb("ledger:log", "--scope rate-limit --type 'evidence.*'", streams=True)
@click.option("--scope", "--stream", "references", multiple=True, help="Of this scope or stream. Repeatable.")
@click.option("--type", "types", multiple=True, help="Of this type, in which * is a wildcard. Repeatable.")
@click.option("--actor", "actors", multiple=True, help="By this actor. Repeatable.")
@click.option("--session", "sessions", multiple=True, help="In this session. Repeatable.")
@click.option("--since", type=Since(), help="From this time or git ref on, or no older than an age such as 7d.")
@click.option("--as-of", "--until", "until", type=Instant(), help="Up to this time or git ref.")
@click.option("--limit", type=click.IntRange(0, 10**9), metavar="N", help="Only the last N.")
@click.option("--follow", "-f", is_flag=True, help="Keep printing events as they arrive. JSON is then one per line.")
@click.option(
    "--format", "style", type=click.Choice(["text", "json", "csv"]), default="text", help="How to print the events."
)
@click.option("--csv", "as_csv", is_flag=True, help="The same as --format csv.")
def show_log(
    caller: Caller,
    references: tuple[str, ...],
    types: tuple[str, ...],
    actors: tuple[str, ...],
    sessions: tuple[str, ...],
    since: str | None,
    until: str | None,
    limit: int | None,
    follow: bool,
    style: str,
    as_csv: bool,
    as_json: bool,
) -> Reply:
    """List events, oldest first."""
    if as_json:
        style = "json"
    elif as_csv:
        style = "csv"
    print_lines = partial(_print_lines, _LINE_OF[style])
    if style == "csv":
        print_first: Callable[[Iterator[Object]], None] = _print_csv_table
    elif style == "json" and not follow:
        print_first = _print_json_array
    else:
        print_first = print_lines
    query = LogQuery(references, types, actors, sessions, since, until, limit)
    read_log(caller, query, print_first, print_lines if follow else None)
    return Reply(NOTHING, "")


def _print_lines(line_of: Callable[[Object], str], entries: Iterator[Object]) -> None:
    for entry in entries:
        output.print_text(line_of(entry), output.stdout())
    output.stdout().flush()  # with --follow, a reader at the end of a pipe is waiting for these


def _print_json_array(entries: Iterator[Object]) -> None:
    """Entry by entry, so that the whole log is never in memory."""
    output.stdout().write("[")
    separator = ""
    for entry in entries:
        output.stdout().write(f"{separator}\n{output.json_line(entry)}")
        separator = ","
    output.stdout().write("\n]\n")


def _print_csv_table(entries: Iterator[Object]) -> None:
    output.print_text(_csv_row(_COLUMNS), output.stdout())
    _print_lines(_csv_line, entries)


def _csv_line(entry: Object) -> str:
    values = (entry[column] for column in _COLUMNS)
    return _csv_row(output.json_line(value) if isinstance(value, dict) else value for value in values)


def _csv_row(cells: Iterable[object]) -> str:
    row = io.StringIO()
    csv.writer(row, lineterminator="").writerow(map(output.csv_cell, cells))
    return row.getvalue()


_LINE_OF: dict[str, Callable[[Object], str]] = {
    "text": partial(entry_line, with_stream=True),
    "json": output.json_line,
    "csv": _csv_line,
}
