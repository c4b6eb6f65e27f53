"""The events and file writes of one command, which are committed together or not at all."""

import os
from binascii import b2a_base64
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from xledger.commands.adapters import clock
from xledger.commands.adapters.checkout import plain
from xledger.commands.work import outbox
from xledger.commands.work.file_state import FileState
from xledger.commands.work.outbox import Write
from xledger.commands.work.project import Project
from xledger.ledger.digest import digest
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.store import database, event_files, log, notes
from xledger.ledger.store.event import REDACTED, Author, Event, Heads, Payload
from xledger.ledger.store.stream import Stream
from xledger.ledger.times import exact
from xledger.projections import tables


class Changes:
    """Events and file writes gather here in memory. Without `commit`, as in a dry run, nothing changes.

    To commit, the caller must have held the project's write lock since before it read any state.
    """

    def __init__(self, project: Project, actor: str | None = None, session: str | None = None) -> None:
        self.project = project
        self.caller = project.caller
        self.checkout = project.checkout
        self.db = project.db
        self.now = clock.now()
        person = {notes.PERSON: self.caller.person} if actor and self.caller.person else None
        self.author: Author = Author(exact(self.now), actor, session, os.urandom(16).hex(), person)
        self.events: list[Event] = []
        self.unfiled: list[Event] = []
        """Events on top of shelved ones. They are committed with the others, but get no file in this checkout."""
        self.writes: dict[str, Write] = {}
        self.cache_updates: dict[str, object] = {}
        self.notes: list[str] = []
        """Warnings that are true only if the command is committed, and are given only then."""
        self.outside_edits: list[FileState] = []
        """The files that someone edited, added or moved by hand, and that this command has recorded."""
        self.regenerate: dict[str, Callable[[], None]] = {}
        """What writes each generated file again. These run last, so that they show all of this command's events."""
        self.in_transaction: list[Callable[[], None]] = []
        """Bookkeeping that is committed with the events, once they are in the log."""
        self.after_commit: list[Callable[[], None]] = []
        self.push: Callable[[list[Event]], None] | None = None
        """Commits the events to the hub, where there is one."""
        self.has_staged = False
        self.staged_events = 0
        self._writable_folders = set[str]()
        self._vouched: dict[str, str] = {}
        self._streams: dict[str, Stream[Any]] = {}

    def stream(self, name: str) -> Stream[Any]:
        if name not in self._streams:
            self._streams[name] = self.project.stream(name)
        return self._streams[name]

    @contextmanager
    def noting(self, noted: Mapping[str, str]) -> Iterator[None]:
        """The events that are recorded in the block carry these notes."""
        with self.authored_by(self.author._replace(authority={**(self.author.authority or {}), **noted} or None)):
            yield

    @contextmanager
    def authored_by(self, other: Author) -> Iterator[None]:
        author, self.author = self.author, other
        try:
            yield
        finally:
            self.author = author

    def has_events(self, name: str) -> bool:
        """Unlike `stream`, this does not load the code for the stream's kind."""
        return bool(self._streams[name].events) if name in self._streams else log.has_stream(self.db, name)

    def record(self, name: str, payloads: Iterable[Payload]) -> list[Event]:
        return [self.add(name, payload, self.author) for payload in payloads]

    def add(self, name: str, payload: Payload, author: Author, parents: Heads | None = None) -> Event:
        stream = self.stream(name)
        known = len(stream.events)
        event = stream.add(payload, author, parents)
        if len(stream.events) > known:  # an event that derives from a file or a commit can be made twice
            self.events.append(event)
        return event

    def changed_streams(self) -> list[Stream[Any]]:
        return [self._streams[name] for name in dict.fromkeys(event.stream for event in self.events)]

    def write(self, path: str, content: bytes | None, replaces: bytes | None = None) -> None:
        """Write a file, or remove it if `content` is None.

        `replaces` is what the caller saw there. The caller must make sure that this is in the ledger, or is not lost.
        """
        if (folder := os.path.dirname(path)) not in self._writable_folders:
            self.checkout.require_writable(path)
            self._writable_folders.add(folder)
        earlier = self.writes.get(path)
        seen = earlier.replaces if earlier else None if replaces is None else digest(replaces)
        self.writes[path] = Write(path, content, seen)

    def append(self, path: str, content: bytes) -> None:
        """Add to the end of a log."""
        self.checkout.require_writable(path)
        if os.path.islink(self.checkout.full(path)):
            raise Refusal("in-the-way", f"Cannot write {path}: it is a link.", f"Move {path} away.")
        found = self.checkout.stat(path)
        earlier = self.writes.get(path, Write(path, b"", None, found.st_size if found else 0))
        self.writes[path] = earlier._replace(content=(earlier.content or b"") + content)

    def generate(self, path: str, content: bytes | None, is_expected: Callable[[], bool] = bool) -> None:
        """Write a file that only xledger should write.

        If it holds anything that xledger did not write, that is put on record first. The user is told, unless
        `is_expected` says that it is no surprise.
        """
        try:
            present = self.checkout.read(path)
        except Unreadable as cause:
            raise Refusal("in-the-way", f"Cannot write {path}: {cause}.", f"Move {path} away.") from cause
        self.writes.pop(path, None)
        if (present and plain(present)) != (content and plain(content)):
            known = (self._vouched.get(path), self.project.cache.get(f"wrote:{path}"))
            if present and digest(plain(present)) not in known:
                self.keep(path, present, quiet=is_expected())
            self.write(path, content, present)
        self.cache_updates[f"wrote:{path}"] = digest(plain(content)) if content else None

    def vouch_for(self, path: str, content: bytes) -> None:
        """State that all of this content is in the ledger, so that `generate` may replace it."""
        self._vouched[path] = digest(plain(content))

    def is_vouched_for(self, path: str) -> bool:
        return path in self._vouched

    def keep(self, path: str, content: bytes, *, quiet: bool = False) -> None:
        """Put a file's content on record before it is displaced, with a copy where its owner can find it."""
        from xledger.ledger.displaced_file import DisplacedFile

        name = f"kept/{digest(content)[:16]}"
        if self.stream(name).state is None:
            self.record(name, [DisplacedFile(path, b2a_base64(content, newline=False).decode())])
        self.write(f".deft/{name}", content)
        if not quiet:
            self.notes.append(f"{path} held text that the ledger did not write. It is kept in .deft/{name}.")

    def set_aside(self, path: str, limit: int, *, quiet: bool = False) -> bool:
        """Put a file on record, and remove it. Returns False, having done nothing, if it cannot be read."""
        try:
            content = self.checkout.read(path, limit) or b""
        except Unreadable:
            return False
        self.keep(path, content, quiet=quiet)
        self.write(path, None, content)
        return True

    def commit(self) -> None:
        self._finish()
        writes = list(self.writes.values())
        if self.push and self.events:
            # The hub's commit decides. If this process dies after it, the next pull makes these writes due.
            with database.transaction(self.db):
                outbox.note(self.project, self.author.command, writes, awaits=self.events[-1].id)
            self.push(self.unfiled + self.events)
        with self.db if self.has_staged else database.transaction(self.db, durable=bool(self.events)):
            self._store()
        for note in self.notes:
            self.project.warn(note)
        if writes or self.has_staged:
            outbox.perform(self.project, outbox.due(self.project) if self.has_staged else writes)
        for step in self.after_commit:
            step()

    def stage(self, part: "Changes") -> None:
        """Put a part of this command into its transaction already, so that the part need not stay in memory.

        Nothing is committed before `commit`. This cannot be used with a hub, whose commit has to come first.
        The part is spent afterwards, so it can have no steps that wait for the commit.
        """
        assert self.push is None and not part.after_commit
        if not self.has_staged:
            database.begin(self.db)
        self.has_staged, self.staged_events = True, self.staged_events + len(part.events)
        part._finish()
        part._store()
        self.notes += part.notes
        self.outside_edits += part.outside_edits
        vars(part).clear()  # it is in reference cycles, and would stay in memory until a slow, full collection

    def _finish(self) -> None:
        """Work out the last of the events and writes."""
        for regenerate in self.regenerate.values():
            regenerate()

    def _store(self) -> None:
        position = log.count(self.db)
        log.append(self.db, self.unfiled + self.events)
        for step in self.in_transaction:
            step()
        event_files.index_after(self.db, position)
        self._refresh_tables()
        if (self.events or self.has_staged) and not self.push:
            outbox.note(self.project, self.author.command, self.writes.values())
        for key, value in self.cache_updates.items():
            self.project.cache.set(key, value)

    def _refresh_tables(self) -> None:
        """The stored rows show every event. Those that this command goes on to read still leave out the shelved."""
        project, changed = self.project, self.changed_streams()
        stored = {event.stream: project.whole_stream(event.stream) for event in self.unfiled}
        for each in changed:
            is_whole = each.name not in project.shelved and all(e.type != REDACTED for e in each.events.values())
            stored[each.name] = each if is_whole else project.whole_stream(each.name)
        tables.refresh(self.db, stored.values())
        shown = (stored[each.name].up_to(each.heads) for each in changed if each.name in project.shelved)
        tables.lay_over(self.db, ((each.name, tables.rows_of(each)) for each in shown))
