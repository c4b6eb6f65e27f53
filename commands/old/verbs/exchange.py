"""Moving events between ledgers by other ways than git."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing
from typing import BinaryIO

import click

from xledger.commands.cli.out_files import created, new_file, unfinished
from xledger.commands.cli.output import NOTHING, Reply
from xledger.commands.old.call import Call, verb
from xledger.commands.work.replication.receive import Receiver
from xledger.ledger.errors import BadUsage, Refusal
from xledger.ledger.store import database, event_files, log
from xledger.ledger.store.event_files import Sealed
from xledger.ledger.wording import counted, first_few

_CATCH_UP = "To bring the files up to date: xledger ledger:rebuild --latest"
_SHOWN = 10

path_argument = click.argument("path", metavar="[FILE]", required=False)
out_option = click.option("--out", metavar="FILE", help="The file, as a flag.")


@verb("ledger:export", "--out events.jsonl")
@path_argument
@out_option
def export(call: Call, path: str | None, out: str | None) -> Reply:
    """Write every event, local ones too, as JSON Lines: to a new FILE, or else to stdout."""
    path = path or out or "-"
    with call.reading() as project:
        lines = map(event_files.line_of, log.select(project.db, "ORDER BY position"))
        if path == "-":
            sys.stdout.buffer.writelines(lines)
            return Reply(NOTHING, "")
        with created(new_file(path)) as file:
            count = sum(bool(file.write(line)) for line in lines)
    return Reply({"out": path, "events": count}, f"Wrote {counted(count, 'event')} to {path}")


@verb("ledger:import", "events.jsonl", acts=True)
@click.argument("source", metavar="FILE", type=click.File("rb"))
def import_events(call: Call, source: BinaryIO) -> Reply:
    """Take in the events of an export that this ledger lacks. Exits 1 if a line was left out."""
    with call.work(create=True) as work, database.transaction(work.db):
        receiver = Receiver(work.db)
        receiver.take_each(_lines(source, receiver))
        problems = receiver.problems()
    lines = [
        f"Took in {counted(receiver.added, 'event')}. {_CATCH_UP}" if receiver.added else "No-op: no event is new."
    ]
    lines += first_few([f"Left out {label}: {cause}." for label, cause in problems.items()], _SHOWN)
    return Reply({"imported": receiver.added, "refused": problems}, "\n".join(lines), int(bool(problems)))


def _lines(source: BinaryIO, receiver: Receiver) -> Iterator[tuple[str, Sealed]]:
    for number, line in enumerate(iter(lambda: source.readline(event_files.MAX_BYTES), b""), 1):
        if len(line) == event_files.MAX_BYTES:
            message = f"Line {number} is over the limit of {event_files.MAX_BYTES >> 20} MiB."
            raise Refusal("too-large", message, "Give a file that xledger ledger:export wrote.")
        try:
            yield from [(f"line {number}", event_files.split_line(line))] if line.strip() else []
        except ValueError as cause:
            receiver.refuse(f"line {number}", str(cause))


@verb("ledger:backup", "--out ledger-backup.db")
@path_argument
@out_option
def backup(call: Call, path: str | None, out: str | None) -> Reply:
    """Copy the database to a new FILE. It is safe while others write."""
    if not (path := path or out):
        raise click.UsageError("Name the file.")
    with (
        call.reading() as project,
        unfinished(new_file(path)) as name,
        closing(database.copy(project.db, name)) as copy,
    ):
        copy.execute("PRAGMA journal_mode = DELETE")
        count = log.count(copy)
    return Reply({"out": path, "events": count}, f"Copied {counted(count, 'event')} to {path}")


@verb("ledger:sync")
def sync(call: Call) -> Reply:
    """Push to the hub and pull from it all that is missing, local streams too."""
    if not os.environ.get("XLEDGER_HUB"):
        raise BadUsage("no-hub", "There is no hub.", "Set XLEDGER_HUB to a PostgreSQL URL.")
    from xledger.commands.work.replication.hub import linked

    with call.work(create=True) as work, linked(work.project) as link:
        if link is None:
            fix = "Set XLEDGER_HUB_PROJECT to its name, or run: xledger init"
            raise BadUsage("no-hub-project", "Nothing here says which of the hub's projects this is.", fix)
    text = f"Pushed {link.pushed} and pulled {link.pulled} events of project {link.remote.project}."
    data = {"project": link.remote.project, "pushed": link.pushed, "pulled": link.pulled}
    return Reply(data, f"{text} {_CATCH_UP}" if link.pulled else text)
