"""Keeping a ledger in step with the hub. The caller holds the turn."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from xledger.commands.adapters import environment, git, hub_connection
from xledger.commands.work import outbox
from xledger.commands.work.policy import current_settings
from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.replication.receive import Receiver
from xledger.ledger.errors import require_extra
from xledger.ledger.formats.paths import PROJECT_DEFINITION
from xledger.ledger.store import database, hub, log
from xledger.ledger.store.event import Event, digest


class Link:
    """Making one pulls, under the project's lock. `push` commits, which frees the lock."""

    def __init__(self, project: Project, remote: hub.Hub, memo: str) -> None:
        self.project, self.remote, self.memo = project, remote, memo
        cursor, pushed = project.cache.get(memo) or (None, 0)
        # A hub that was restored from a backup has lost that row, and perhaps events that only we hold.
        sequence, pushed = (cursor[0], pushed) if cursor and remote.has(cursor) else (0, 0)
        self._unpushed = pushed, log.count(project.db)
        self._last: hub.Cursor | None = None
        receiver = Receiver(project.db)
        with database.transaction(project.db, durable=False):
            receiver.take_each((f"event {sealed[0][:12]} of the hub", sealed) for sealed in remote.after(sequence))
            outbox.forget_awaited(project)
            project.cache.set(memo, [remote.last(), pushed])
        self.pulled, self.pushed = receiver.added, 0
        for label, cause in receiver.problems().items():
            project.warn(f"Left out {label}: {cause}.")
        outbox.recover(project)
        if project.waiting and receiver.added:
            checkout_events.import_events(project, checkout_events.unseen(project))
            self._unpushed = pushed, log.count(project.db)

    def push(self, events: list[Event]) -> None:
        earlier = log.select(self.project.db, "WHERE position > ? AND position <= ? ORDER BY position", *self._unpushed)
        self.pushed = self.remote.add(chain(earlier, events))
        self._last = self.remote.last()
        self.remote.connection.commit()

    def finish(self) -> None:
        """Called once all that was pushed is in the log too."""
        if self.remote.connection.in_transaction():
            self.push([])
        self.project.cache.set(self.memo, [self._last, log.count(self.project.db)])


@contextmanager
def linked(project: Project) -> Iterator[Link | None]:
    """None for a project that has neither a name, a commit nor an event, and so nothing to share yet."""
    require_extra("postgres", "psycopg")
    address = environment.variable("XLEDGER_HUB")
    with hub_connection.connected(address) as connection:
        url = connection.engine.url
        memo = f"hub:{digest(repr((url.host, url.port, url.database)).encode())[:16]}"
        name = environment.variable("XLEDGER_HUB_PROJECT") or current_settings(project)["hubProject"].current
        if not (name := name or project.cache.get(memo)) and any(marks := _marks(project)):
            project.cache.set(memo, name := hub.project_of(connection, *marks))
        link = Link(project, hub.Hub(connection, name), f"{memo}:{name}") if name else None
        yield link
        if link:
            link.finish()


def _marks(project: Project) -> tuple[str | None, list[str]]:
    """The repository's first commit with the project's folder, and the project's first events."""
    roots = [event.id for event in log.of_stream(project.db, PROJECT_DEFINITION) if not event.parents]
    first = log.select(project.db, "WHERE instr(stream, '/') = 0 ORDER BY at, id LIMIT 1")
    return git.first_commit(project.checkout), roots or [event.id for event in first]
