"""Moving events between ledgers without git: by an export, a backup or the hub."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from xledger.commands.adapters import environment
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import service
from xledger.commands.work.open import read
from xledger.commands.work.replication.receive import Receiver
from xledger.commands.work.write import write_local
from xledger.ledger.errors import BadUsage, Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store import database, event_files, log, origins
from xledger.ledger.store.event_files import Sealed

_MOST_LEFT_OUT = 100_000


class Imported(NamedTuple):
    imported: int
    """How many events were new."""
    refused: dict[str, str]
    """The cause for each line that was left out."""

    def as_json(self) -> Object:
        return self._asdict()


class Synced(NamedTuple):
    project: str
    """Its name on the hub."""
    pushed: int
    pulled: int

    def as_json(self) -> Object:
        return self._asdict()


@service
def export_events(caller: Caller, write_line: Callable[[bytes], object]) -> int:
    """Pass every event, local ones too, to `write_line` as a line of JSON. Returns how many there were."""
    count = 0
    with read(caller, streams=True) as project:
        for event in log.select(project.db, "ORDER BY position"):
            write_line(event_files.line_of(event))
            count += 1
    return count


@service
def import_events(caller: Caller, lines: Iterable[bytes]) -> Imported:
    """Add the events of an export that this ledger lacks. A bad line is left out, and the rest still count."""
    with write_local(caller, "ledger:import", create=True) as work, database.transaction(work.db):
        receiver = Receiver(work.db)
        receiver.take_each(_labelled_events(lines, receiver), origins.IMPORT)
        refused = receiver.problems()
    return Imported(receiver.added, refused)


@service
def backup(caller: Caller, path: str) -> int:
    """Copy the database to `path`, where there must be no file yet. Returns how many events the copy holds."""
    with read(caller, streams=True) as project, closing(database.copy(project.db, path)) as copy:
        copy.execute("PRAGMA journal_mode = DELETE")  # so that the copy is one file, with no WAL beside it
        return log.count(copy)


@service
def sync(caller: Caller) -> Synced:
    """Push the events that the hub lacks, and pull those that this ledger lacks."""
    if not environment.variable("XLEDGER_HUB"):
        raise BadUsage("no-hub", "There is no hub.", "Set XLEDGER_HUB to a PostgreSQL URL.")
    from xledger.commands.work.hub_sync import linked  # it loads SQLAlchemy

    # Opening the link pulls, and closing it pushes.
    with write_local(caller, "ledger:sync", create=True) as work, linked(work.project) as link:
        if link is None:
            fix = "Set XLEDGER_HUB_PROJECT to its name, or run: xledger init"
            raise BadUsage("no-hub-project", "Nothing here says which of the hub's projects this is.", fix)
    return Synced(link.remote.project, link.pushed, link.pulled)


def _labelled_events(lines: Iterable[bytes], receiver: Receiver) -> Iterator[tuple[str, Sealed]]:
    """Each event with its line's number. The receiver is told of each line that is not an event."""
    blank = 0
    for number, line in enumerate(lines, 1):
        if len(line) >= event_files.MAX_LINE_BYTES:
            message = f"Line {number} is over the limit of {event_files.MAX_LINE_BYTES >> 20} MiB."
            raise Refusal("too-large", message, "Give a file that xledger ledger:export wrote.")
        if len(receiver.refused) + max(0, 2 * blank - number) > _MOST_LEFT_OUT:  # blank lines between events are fine
            message = f"More than {_MOST_LEFT_OUT:,} lines are not sound events, so nothing was imported."
            raise Refusal("too-large", message, "Give a file that xledger ledger:export wrote.")
        if not line.strip():
            blank += 1
            continue
        try:
            yield f"line {number}", event_files.split_line(line)
        except ValueError as cause:
            receiver.refuse(f"line {number}", str(cause))
