"""Keeping a ledger in step with the hub. The caller holds the write lock."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from xledger.commands.adapters import environment, git, hub_connection
from xledger.commands.work import outbox
from xledger.commands.work.policy import current_settings
from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.replication.receive import Receiver
from xledger.commands.work.standing.shelved import hide_shelved
from xledger.ledger.digest import digest
from xledger.ledger.errors import require_extra
from xledger.ledger.formats.paths import PROJECT_DEFINITION
from xledger.ledger.store import database, hub, log, origins
from xledger.ledger.store.event import Event
from xledger.ledger.store.kinds import kind_of


class Link:
    """One exchange with the hub. Making it pulls, under the hub's lock on the project. `push` commits and unlocks."""

    def __init__(self, project: Project, remote: hub.Hub, cache_key: str) -> None:
        self.project, self.remote, self.cache_key = project, remote, cache_key
        cursor, pushed = project.cache.get(cache_key) or (None, 0)
        if (rows := remote.after(cursor)) is None:
            # A hub that was restored from a backup has lost that row, and perhaps events that only we hold.
            rows, cursor = remote.after(None) or iter(()), None
        pushed = pushed if cursor else 0
        self._unpushed = pushed, log.count(project.db)
        self._withheld = set[str]()
        receiver = Receiver(project.db)
        with database.transaction(project.db, durable=False):
            pulled = ((f"event {sealed[0][:12]} of the hub", sealed) for sealed in rows)
            receiver.take_each(pulled, origins.HUB)
            outbox.forget_awaited(project)
            project.cache.set(cache_key, [remote.last, pushed])
        self.pulled, self.pushed = receiver.added, 0
        for label, cause in receiver.problems().items():
            project.warn(f"Left out {label}: {cause}.")
        outbox.recover(project)
        if project.waiting and receiver.added:
            checkout_events.import_events(project, checkout_events.unseen(project))
            self._unpushed = pushed, log.count(project.db)

    def push(self, events: list[Event]) -> None:
        self.pushed = self.remote.add(map(self._made_room_for, chain(self._earlier(events), events)))
        self.remote.connection.commit()

    def finish(self) -> None:
        """Push whatever is left, and note how far both sides have got. Call it after the local commit."""
        if self.remote.connection.in_transaction():
            self.push([])
        with database.transaction(self.project.db, durable=False):
            self.project.cache.set(f"{self.cache_key}:withheld", sorted(self._withheld) or None)
            self.project.cache.set(self.cache_key, [self.remote.last, log.count(self.project.db)])

    def _made_room_for(self, event: Event) -> Event:
        """Release 0.1.0 has no shelf. It would count shelved work, and see a conflict with whoever takes it next."""
        if kind_of(event.stream) == "shelf":
            hub_connection.shut_out_first_release(self.remote.connection)
        return event

    def _earlier(self, events: list[Event]) -> Iterator[Event]:
        """The events that have not been pushed, but for those of a pull request that was only looked at.

        The hub would show those to every teammate. They are withheld until they land, or other events build on them.
        """
        project = self.project
        hide_shelved(project)  # which also notes the events that have landed
        strangers = defaultdict[str, set[str]](set)
        for each in origins.only_read(project.db):
            strangers[each.stream].add(each.id)
        built_on, self._withheld = {parent for event in events for parent in event.parents}, set()
        for name, ids in strangers.items():
            self._withheld |= ids - project.whole_stream(name).without(ids - built_on).events.keys()
        freed = set(project.cache.get(f"{self.cache_key}:withheld") or ()) - self._withheld
        yield from sorted(event for event_id in freed for event in log.with_prefix(project.db, event_id))
        unpushed = log.select(project.db, "WHERE position > ? AND position <= ? ORDER BY position", *self._unpushed)
        yield from (event for event in unpushed if event.id not in self._withheld and event.id not in freed)


@contextmanager
def linked(project: Project) -> Iterator[Link | None]:
    """Connect and pull. It gives None for a project with no name, commit or event, which has nothing to share yet."""
    require_extra("postgres", "psycopg")
    address = environment.variable("XLEDGER_HUB")
    with hub_connection.connected(address, project.lock, project.holder) as connection:
        url = connection.engine.url
        cache_key = f"hub:{digest(repr((url.host, url.port, url.database)).encode())[:16]}"
        name = environment.variable("XLEDGER_HUB_PROJECT") or current_settings(project)["hubProject"].current
        if not (name := name or project.cache.get(cache_key)) and any(marks := _marks(project)):
            project.cache.set(cache_key, name := hub.project_of(connection, *marks))
        link = Link(project, hub.Hub(connection, name), f"{cache_key}:{name}") if name else None
        yield link
        if link:
            link.finish()


def _marks(project: Project) -> tuple[str | None, list[str]]:
    """What the hub recognises a project by: its repository's first commit, and its first events."""
    roots = [event.id for event in log.of_stream(project.db, PROJECT_DEFINITION) if not event.parents]
    first = log.select(project.db, "WHERE instr(stream, '/') = 0 ORDER BY at, id LIMIT 1")
    return git.first_commit(project.checkout), roots or [event.id for event in first]
