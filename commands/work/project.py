"""A ledger as one caller has opened it, from one checkout. It can be read; to write, see `write.py`."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from xledger.commands.adapters.caller import Caller
from xledger.commands.work import write_mark
from xledger.ledger import fast_json
from xledger.ledger.digest import digest
from xledger.ledger.errors import BadUsage, Overtaken, command
from xledger.ledger.store import database, log
from xledger.ledger.store.kinds import fold
from xledger.ledger.store.lock import Busy, Lock, Wait

if TYPE_CHECKING:
    from xledger.ledger.store.stream import Stream


class Project:
    db: sqlite3.Connection
    """Set by `connect.py`."""

    def __init__(self, caller: Caller, verb: str | None = None, *, writable: bool) -> None:
        self.caller = caller
        self.checkout = caller.checkout
        self.warn = caller.warn
        self.verb = verb
        """The verb that opened the ledger to write. None for a reader."""
        self.writable = writable
        self.is_copy = False
        """Whether `db` is a reader's own copy in memory, which it may change without the lock."""
        self.lock = Lock(self.checkout.database, caller.tell or caller.warn)
        self.has_write_lock = False
        self.cache = Cache(self)
        self.refused: dict[str, str] = {}
        """The event files that were left out, each with the cause."""
        self.waiting: dict[str, str] = {}
        """The streams that have an event file here whose ancestor is missing, each with the path of that file."""
        self.shelved: dict[str, frozenset[str]] = {}
        """By stream, the events that count for nothing in this checkout. `hide_shelved` finds them."""
        self.in_snapshot: dict[str, Any] | None = None
        """While a reader has its snapshot, what it need find out only once."""
        self._mark = write_mark.read(self.checkout)
        self._file = _identity(self.checkout.database)

    def close(self) -> None:
        if hasattr(self, "db"):
            self.db.close()

    def use_copy(self) -> None:
        """Go on with a private copy of the database."""
        if not self.is_copy:
            shared, self.db, self.is_copy = self.db, database.copy(self.db, ":memory:"), True
            shared.close()

    def stream(self, name: str) -> "Stream[Any]":
        """The stream's events that are here or elsewhere."""
        return self.whole_stream(name).without(self.shelved.get(name, ()))

    def whole_stream(self, name: str) -> "Stream[Any]":
        return fold(name, log.of_stream(self.db, name))

    @cached_property
    def session(self) -> str | None:
        """The caller's, which takes a look at the environment and at the hook's notes."""
        return self.caller.session

    @property
    def actor(self) -> str:
        return self.caller.actor_in(lambda: self.session)

    @cached_property
    def instance(self) -> str:
        """This database's random id. It is in the names of the local streams that all its checkouts share."""
        row = self.db.execute("SELECT id FROM instance").fetchone()
        if row is None:
            raise BadUsage("store-damaged", "Someone emptied the table instance.", command("ledger:rebuild"))
        return str(row[0])

    @cached_property
    def site(self) -> str:
        """This checkout's id. It is in the names of the local streams that are its own, such as its leases."""
        return f"{self.instance}/{digest(os.fsencode(self.checkout.name))[:8]}"

    @contextmanager
    def write_lock(self, wait: Wait = "patiently") -> Iterator[None]:
        """Keep other writers out, or raise `Busy`. It may be taken again while it is held. Readers use `steady`."""
        if self.has_write_lock or self.is_copy or not self.writable:
            yield
            return
        with self.lock.held(self.holder, wait, self.db):
            if self._file not in (None, _identity(self.checkout.database)):
                message = f"The ledger {self.checkout.database} was replaced while this command ran."
                raise BadUsage("store-changed", message, "Run the command again.")
            self.has_write_lock = True
            try:
                yield
            finally:
                self.has_write_lock = False

    @contextmanager
    def lock_if_free(self, wait: Wait = "never") -> Iterator[bool]:
        """For work that a later command could do instead. It gives whether the write lock is now held."""
        with ExitStack() as stack:
            with suppress(Busy):
                stack.enter_context(self.write_lock(wait))
            yield self.has_write_lock

    @property
    def holder(self) -> str:
        """This command, as those who wait for it are told."""
        facts = [f"pid {os.getpid()}"]
        with suppress(BadUsage):  # an unusable session id stops only the verbs that need one
            session, actor = self.session, self.actor
            facts += [f"actor {actor}"] * (actor != session) + [f"session {session}"] * bool(session)
        return f"{self.verb or 'xledger'} ({', '.join(facts)}, in {self.checkout.root})"

    def steady(self) -> AbstractContextManager[None]:
        """For a block that compares files with the ledger. It takes no lock, and so waits for nobody.

        If a later command wrote any of this checkout's files meanwhile, it ends by raising `Overtaken`. So the service
        must not yet have done anything that it could not do twice.
        """
        return nullcontext() if self.has_write_lock else self.void_unless(self.is_abreast)

    @contextmanager
    def void_unless(self, is_valid: Callable[[], bool]) -> Iterator[None]:
        """Raise `Overtaken` in place of the block's result, errors and warnings, unless they prove valid."""
        warn, warnings = self.warn, list[str]()
        self.warn = warnings.append
        try:
            yield
        except Exception:
            _pass_on(warnings, warn, is_valid)
            raise
        else:
            _pass_on(warnings, warn, is_valid)
        finally:
            self.warn = warn

    def is_abreast(self) -> bool:
        """Whether no other command has begun to write this checkout's files since the ledger was opened."""
        return write_mark.read(self.checkout) == self._mark

    def announce_writes(self) -> None:
        """Call this before writing files, so that the readers who are comparing them start again."""
        was_abreast = self.is_abreast()
        write_mark.change(self.checkout)
        if was_abreast:
            self._mark = write_mark.read(self.checkout)

    def scrub_if_due(self) -> None:
        if self.writable and database.is_scrub_due(self.db):
            # A reader answers on a full disk too, and leaves the scrub to the next command.
            with (
                nullcontext() if self.verb else suppress(sqlite3.OperationalError),
                self.lock_if_free("briefly" if self.verb else "never") as is_locked,
            ):
                if is_locked:
                    from xledger.projections import search
                    from xledger.projections.read import known_findings

                    with database.transaction(self.db):  # these hold text from payloads too
                        search.rebuild(self.db)
                        known_findings.clear(self.db)
                    database.scrub(self.db, seconds=2 if self.verb else 0)

    def is_undisturbed(self, folder: str) -> bool:
        """Whether only xledger has added, removed or renamed files in the folder since `mark_undisturbed`."""
        return bool(self.cache.get(f"mtime:{folder}") == self._mtime(folder))

    def mark_undisturbed(self, folder: str) -> None:
        self.cache.set(f"mtime:{folder}", self._mtime(folder))

    def _mtime(self, folder: str) -> int:
        """The size is added in, because on some file systems it shows a change made within one tick of the clock."""
        found = self.checkout.stat(folder)
        return found.st_mtime_ns + found.st_size if found else 0


class Cache:
    """What is known about this checkout, such as its folders' mtimes. All of it can be worked out again."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._unsaved: dict[str, bytes | None] = {}
        self._steps: list[Callable[[], None]] = []
        self.is_deferred = False
        """Whether values are kept in memory even under the lock, as they are in a snapshot, which writes nothing."""

    def get(self, key: str) -> Any:
        if key in self._unsaved:
            return json.loads(self._unsaved[key] or b"null")
        query = "SELECT value FROM memos WHERE checkout = ? AND key = ?"
        row = self._project.db.execute(query, (self._project.checkout.name, key)).fetchone()
        return row and json.loads(row[0])

    def set(self, key: str, value: object) -> None:
        """A value of None removes the entry. Without the write lock, the value is kept in memory until `save`."""
        encoded = None if value is None else fast_json.dumps(value)
        if self._project.has_write_lock and not self.is_deferred:
            self._unsaved.pop(key, None)
            self._store({key: encoded})
        else:
            self._unsaved[key] = encoded

    def get_shared(self, key: str) -> Any:
        """As `get`, for what holds in every checkout."""
        row = self._project.db.execute("SELECT value FROM memos WHERE checkout = '' AND key = ?", (key,)).fetchone()
        return row and json.loads(row[0])

    def set_shared(self, key: str, value: object) -> None:
        def store() -> None:
            self._project.db.execute("REPLACE INTO memos VALUES ('', ?, ?)", (key, json.dumps(value)))

        self.update(store)

    def update(self, step: Callable[[], None]) -> None:
        """As `set`, for bookkeeping in another table that a later command could do again. `step` writes it."""
        if self._project.has_write_lock and not self.is_deferred:
            self._store({}, [step])
        else:
            self._steps.append(step)

    def save(self) -> None:
        """Store what was learnt without the lock, unless that means waiting or the files have been written since."""
        project, unsaved, steps = self._project, self._unsaved, self._steps
        self.discard()
        if unsaved or steps:
            # A reader answers on a full disk too.
            with suppress(sqlite3.OperationalError), project.lock_if_free() as is_locked:
                if is_locked and project.is_abreast():
                    self._store(unsaved, steps)

    def discard(self) -> None:
        self._unsaved, self._steps = {}, []

    def _store(self, values: dict[str, bytes | None], steps: Iterable[Callable[[], None]] = ()) -> None:
        db, name = self._project.db, self._project.checkout.name
        with nullcontext() if db.in_transaction else database.transaction(db, durable=False):
            for step in steps:
                step()
            for key, value in values.items():
                if value is None:
                    db.execute("DELETE FROM memos WHERE checkout = ? AND key = ?", (name, key))
                else:
                    db.execute("REPLACE INTO memos VALUES (?, ?, ?)", (name, key, value))


def _pass_on(warnings: list[str], warn: Callable[[str], None], is_valid: Callable[[], bool]) -> None:
    if not is_valid():
        raise Overtaken
    for warning in warnings:
        warn(warning)


def _identity(path: str) -> int | None:
    with suppress(OSError):
        return os.stat(path).st_ino
    return None
