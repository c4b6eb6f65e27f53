"""The outbox: file writes that are noted in a command's transaction and done after it, so a crash only delays them."""

import os
from collections.abc import Iterable, Iterator
from itertools import starmap

from xledger.commands.adapters.checkout import CAN_FLUSH_ALL
from xledger.commands.work.project import Project
from xledger.ledger.digest import digest
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.formats.paths import LAYOUTS
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store import database

_PENDING = "FROM due_writes WHERE checkout = ? AND (awaits IS NULL OR awaits IN (SELECT id FROM events))"
_FLUSHED_SINGLY = 400
"""Past this many files, it is quicker to have the system flush all that it holds, once."""


class Write(NamedTuple):
    path: str
    content: bytes | None
    """None removes the file."""
    replaces: str | None
    """The digest of what the command saw there. Anything else is someone's later edit, and stays."""
    offset: int | None = None
    """If set, the content is added to a log that is this long."""

    def may_replace(self, present: bytes | None) -> bool:
        if present is None or self.replaces:
            return present is None or digest(present) == self.replaces
        return (self.content or b"").startswith(present.rstrip(b"\0"))  # a power cut can leave part of a new file


def note(project: Project, command: str, writes: Iterable[Write], awaits: str | None = None) -> None:
    """Put writes in the outbox. With `awaits`, they are done only once that event is in the log."""
    project.db.executemany(
        "INSERT INTO due_writes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        ((project.checkout.name, command, *write, awaits) for write in writes),
    )


def pending(project: Project) -> list[str]:
    """The commands that have writes in the outbox."""
    return [
        command for (command,) in project.db.execute(f"SELECT DISTINCT command {_PENDING}", (project.checkout.name,))
    ]


def due(project: Project) -> Iterator[Write]:
    query = f"SELECT path, content, replaces, offset {_PENDING} ORDER BY number"
    return starmap(Write, project.db.execute(query, (project.checkout.name,)))


def forget_awaited(project: Project) -> None:
    """Drop the writes whose event never came. After a pull under the hub's lock, that means it was never committed."""
    project.db.execute("DELETE FROM due_writes WHERE awaits NOT NULL AND awaits NOT IN (SELECT id FROM events)")


def recover(project: Project) -> None:
    """Finish the writes of a command that died. The caller holds the write lock, so it cannot still be running."""
    if commands := pending(project):
        for command in commands:
            project.cache.set(f"interrupted:{command}", True)
        perform(project, due(project))


def perform(project: Project, writes: Iterable[Write]) -> None:
    was_undisturbed, prepared = dict[str, bool](), set[str]()
    project.announce_writes()
    for count, write in enumerate(writes):
        folder = write.path.rpartition("/")[0]
        if folder not in was_undisturbed:
            was_undisturbed[folder] = folder.startswith(LAYOUTS) and project.is_undisturbed(folder)
        try:
            if count < _FLUSHED_SINGLY or not _add_unflushed(project, write, prepared):
                _perform(project, write)
        except OSError as error:
            message = f"The command is recorded, but {write.path} could not be written: {error.strerror}."
            raise BadUsage("write-failed", message, "Remove the cause. The next command finishes the write.") from error
    if prepared:
        os.sync()
    with database.transaction(project.db, durable=False):
        project.db.execute(f"DELETE {_PENDING}", (project.checkout.name,))
        for folder in filter(was_undisturbed.get, was_undisturbed):
            project.mark_undisturbed(folder)


def _add_unflushed(project: Project, write: Write, prepared: set[str]) -> bool:
    """Returns False, having written nothing, unless the file is a new one. `prepared` has the folders seen so far."""
    folder = write.path.rpartition("/")[0]
    if not (folder and write.content and write.replaces is None and write.offset is None and CAN_FLUSH_ALL):
        return False
    if folder not in prepared:
        project.checkout.prepare_folder(write.path)
        prepared.add(folder)
    return project.checkout.add(write.path, write.content)


def _perform(project: Project, write: Write) -> None:
    if write.offset is not None:
        project.checkout.append(write.path, write.offset, write.content or b"")
        return
    try:
        present = project.checkout.read(write.path)
    except Unreadable as cause:
        project.warn(f"{write.path} was left as it is: {cause}.")
        return
    if write.may_replace(present):
        project.checkout.write(write.path, write.content)
    elif present != write.content:
        project.warn(f"{write.path} changed while it was being written, and was left as it is.")
