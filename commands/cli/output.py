"""Printing. Users' text cannot drive the terminal, and no console's encoding can break a command."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import TextIO, TypeVar

import click

from xledger.commands.adapters import clock
from xledger.commands.services.results import Batch, Change, Check, checks_as_json
from xledger.ledger.errors import BadUsage, LedgerError
from xledger.ledger.formats import exact_json
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.wording import one_line

T = TypeVar("T")

_COMMENTS_SHOWN = 10
_SHORT = 12
_WIDEST = 64
"""Off a terminal, one long title must not push every other row's last columns out of sight."""

NOTHING = object()
"""The data of a verb that has streamed its own output."""


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]
    empty: str
    """What to say when there are no rows."""
    optional: Sequence[str] = ()
    """The columns that a terminal leaves out if the table would not fit."""

    def without_empty_columns(self) -> "Table":
        return self.with_columns([any(row[at] for row in self.rows) for at in range(len(self.headings))])

    def with_columns(self, kept: Sequence[bool]) -> "Table":
        rows = [list(compress(row, kept)) for row in self.rows]
        return self._replace(headings=list(compress(self.headings, kept)), rows=rows)


class Reply(NamedTuple):
    """A verb's result, for programs and for people."""

    data: object
    text: str | Table
    exit_code: int = 0


def verdict(found: list[Check]) -> Reply:
    """The reply of a verb that runs checks. It fails if any check found an error."""
    data = checks_as_json(found)
    return Reply(data, "\n".join(map(str, found)), int(not data["ok"]))


def change_line(label: str, change: Change) -> str:
    """One line on what a verb did to a scope's folder and status."""
    before, after = change.before or change.scope, change.scope
    file_name, status = after.place.file_name, f"(status: {after.status})"
    if not change.events:
        return f"No-op: {file_name} is already in {after.folder}/ {status}"
    if not after.folder:
        return f"{label} {file_name}"
    if before.folder == after.folder:
        return f"{label} {file_name}: stays in {after.folder}/ {status}"
    return f"{label} {file_name}: {before.folder}/ -> {after.folder}/ {status}"


def moved(label: str, change: Change) -> Reply:
    """The reply of a verb that changes one scope's status."""
    return Reply(change.as_json(), "\n".join([change_line(label, change), *comment_lines(change.comments or ())]))


def comment_lines(comments: Sequence[exact_json.Object], limit: int | None = _COMMENTS_SHOWN) -> Iterator[str]:
    """The latest comments. Each line of their text is marked, so that none can pass for xledger's own advice."""
    shown = comments[-limit:] if limit else comments
    if shown:
        yield "Comments" + f" (the last {len(shown)} of {len(comments)}; scope:show has all)" * (shown != comments)
    for each in shown:
        requeued = ", who requeued it" * (each["kind"] == "requeue")
        yield f"  {each['id'][:12]}  {clock.shown(each['at'])}  {one_line(each['by'])}{requeued}"
        yield from (f"    > {line}".rstrip() for line in each["text"].splitlines())


def moved_each(label: str, batch: Batch) -> Reply:
    total = f"{label} {len(batch.moved)} of {len(batch.moved) + len(batch.skipped)} (batch {batch.command})."
    return Reply(batch.as_json(), "\n".join([*(change_line(label, each) for each in batch.moved), total]))


def rendered(path: str, changed: bool, **more: object) -> Reply:
    """The reply of a verb that writes a generated page."""
    return Reply(
        {"path": path, "changed": changed, **more}, f"Rendered {path}" if changed else f"{path} is up to date."
    )


def show(reply: Reply, *, as_json: bool) -> None:
    if as_json and reply.data is not NOTHING:
        _print_json(reply.data)
    elif isinstance(reply.text, Table):
        _print_table(reply.text)
    elif reply.text:
        print_text(reply.text, sys.stdout)


def deliver(reply: Reply, *, as_json: bool) -> None:
    """Show the reply of a verb that has finished. If that fails, nobody must be told to run the verb again."""
    try:
        show(reply, as_json=as_json)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # what is still buffered would fail again
        message = (
            f"The command ran, and anything that it changed is recorded, but its output was lost: {error.strerror}."
        )
        show_error(
            BadUsage("io-error", message, "Remove the cause. To see what it did: xledger ledger:log"), as_json=False
        )
        raise click.exceptions.Exit(BadUsage.exit_code) from error


def show_error(error: LedgerError, *, as_json: bool) -> None:
    if as_json:
        _print_json({"error": error.as_json()})
    else:
        fix = "Fix:\n  " + error.fix.replace("\n", "\n  ") if "\n" in error.fix else f"Fix: {error.fix}"
        print_text(f"Error: {error.message}\n{fix}", sys.stderr)


def show_warning(message: str) -> None:
    print_text(f"Warning: {message}", sys.stderr)


def print_text(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    stream.write(inert(text).encode(encoding, "backslashreplace").decode(encoding) + "\n")


def show_progress(line: str) -> None:
    print_text(line, sys.stderr)


def stdout() -> TextIO:
    """For a verb that streams its output. It must pass users' text through `print_text` or `json_line`."""
    return sys.stdout


def is_drawn() -> bool:
    return sys.stdout.isatty() and sys.stdout.encoding.lower().startswith("utf")


def progress(steps: Sequence[T], label: str) -> Iterable[T]:
    if not sys.stderr.isatty():
        return steps
    import rich.console
    import rich.progress

    return rich.progress.track(steps, label, console=rich.console.Console(stderr=True), transient=True)


def csv_cell(value: object) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = inert(one_line(value))
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")) else text


def json_line(data: object) -> str:
    return json.dumps(data, separators=(",", ":")).replace("\x7f", "\\u007f")


def inert(text: str) -> str:
    if text.replace("\n", "").isprintable():
        return text
    controls = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
    return re.sub(controls, lambda found: ascii(found[0])[1:-1], text)


def _print_json(data: object) -> None:
    text = exact_json.dumps(data)
    if not text.isascii():
        unsafe = r"[\x7f-\x9f]" if sys.stdout.encoding.lower().startswith("utf") else r"[^\x00-\x7e]+"
        text = re.sub(unsafe, lambda found: json.dumps(found[0])[1:-1], text)
    sys.stdout.write(text)


def _print_table(table: Table) -> None:
    rows = [[inert(one_line(cell)) for cell in row] for row in table.rows]
    if not rows:
        print_text(table.empty, sys.stdout)
    elif is_drawn():
        _draw(table._replace(rows=rows))
    else:
        widths = [min(_WIDEST, max(map(len, column))) for column in zip(*rows, strict=True)]
        print_text("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows), sys.stdout)


def _draw(table: Table) -> None:
    import rich.console
    import rich.table

    console = rich.console.Console(markup=False, emoji=False, highlight=False)
    widths = {
        heading: max(len(str(each)) for each in column)
        for heading, *column in zip(table.headings, *table.rows, strict=True)
    }
    if sum(widths.values()) + 2 * len(widths) > console.width:
        table = table.with_columns([each not in table.optional for each in table.headings])
    # A short column, such as an id or a status, is never broken over lines.
    columns = (rich.table.Column(each, overflow="fold", no_wrap=widths[each] <= _SHORT) for each in table.headings)
    drawn = rich.table.Table(*columns, box=None, pad_edge=False)
    for row in table.rows:
        drawn.add_row(*map(str, row))
    console.print(drawn)
