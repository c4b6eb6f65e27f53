"""The outbox: file writes that are noted in a command's transaction and done after it, so a crash only delays them."""

from collections.abc import Iterable

from xledger.commands.work.project import Project
from xledger.ledger.digest import digest
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.formats.paths import LAYOUTS
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store import database

_PENDING = "FROM due_writes WHERE checkout = ? AND (awaits IS NULL OR awaits IN (SELECT id FROM events))"


class Write(NamedTuple):
    path: str
    content: bytes | None
    """None removes the file."""
    replaces: str | None
    """The digest of what the command saw there. Anything else is someone's later edit, and stays."""
    offset: int | None = None
    """If set, the content is added to a log that is this long."""

    def may_replace(self, present: bytes | None) -> bool:
        return present is None or digest(present) == self.replaces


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


def due(project: Project) -> list[Write]:
    query = f"SELECT path, content, replaces, offset {_PENDING} ORDER BY number"
    return [Write(*row) for row in project.db.execute(query, (project.checkout.name,))]


def forget_awaited(project: Project) -> None:
    """Drop the writes whose event never came. After a pull under the hub's lock, that means it was never committed."""
    project.db.execute("DELETE FROM due_writes WHERE awaits NOT NULL AND awaits NOT IN (SELECT id FROM events)")


def recover(project: Project) -> None:
    """Finish the writes of a command that died. The caller holds the write lock, so it cannot still be running."""
    if commands := pending(project):
        for command in commands:
            project.cache.set(f"interrupted:{command}", True)
        perform(project, due(project))


def perform(project: Project, writes: list[Write]) -> None:
    folders = {write.path.rpartition("/")[0] for write in writes if write.path.startswith(LAYOUTS)}
    undisturbed = [folder for folder in folders if project.is_undisturbed(folder)]
    project.announce_writes()
    for write in writes:
        try:
            _perform(project, write)
        except OSError as error:
            message = f"The command is recorded, but {write.path} could not be written: {error.strerror}."
            raise BadUsage("write-failed", message, "Remove the cause. The next command finishes the write.") from error
    with database.transaction(project.db, durable=False):
        project.db.execute(f"DELETE {_PENDING}", (project.checkout.name,))
        for folder in undisturbed:
            project.mark_undisturbed(folder)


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
