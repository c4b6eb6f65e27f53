"""The write lock: taking it, saying who holds it, and how long a command waits for it."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from sqlite3 import Connection
from typing import Literal

from xledger.ledger.errors import BadUsage
from xledger.ledger.store import database

Wait = Literal["patiently", "briefly", "never"]
"""`briefly` waits for writers that are getting on, but not for one that has stalled."""

QUIET_SECONDS = 1.0
"""How long a command waits before it says so."""

_BRIEF_SECONDS = 1.5
_STALLED_SECONDS = 0.5
_STRANGER = "another process"


class Busy(BadUsage):
    def __init__(self, path: str, holder: str) -> None:
        message = f"The ledger {path} is held by {holder}, so nothing was recorded."
        fix = "Let that process finish, resume it if it was suspended, or end it. Then run the command again."
        super().__init__("store-busy", message, fix)


class Lock:
    """Excludes other writers across a commit and the file writes that follow it.

    It is a transaction on a second, empty database. That works on every platform, and ends if the process dies.
    """

    def __init__(self, path: str, tell: Callable[[str], None], patience: float | None = None) -> None:
        self.path = path
        self.tell = tell
        self.patience = database.PATIENCE_SECONDS if patience is None else patience
        """The seconds that this command may still wait. Waiting for the hub uses them up too."""

    @contextmanager
    def held(self, holder: str, wait: Wait, db: Connection | None = None) -> Iterator[None]:
        """Raises `Busy` if the lock cannot be had. Given `db`, it also waits out a transaction of another program's."""
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        with closing(sqlite3.connect(self.path + "-turn", timeout=0, isolation_level=None)) as turn:
            self.wait_until(partial(database.begins, turn), wait, self._holder)
            with self._noted(holder):
                if db and not db.in_transaction:
                    self.wait_until(partial(database.is_free, db), wait)
                yield

    def busy(self) -> Busy:
        name, _ = self._holder() or (_STRANGER, 0)
        return Busy(self.path, name)

    def wait_until(
        self, attempt: Callable[[], bool], wait: Wait, holder: Callable[[], tuple[str, float] | None] = lambda: None
    ) -> None:
        began, has_told, pause = time.monotonic(), False, 0.001
        while not attempt():
            waited = time.monotonic() - began
            name, held_for = holder() or (_STRANGER, waited)
            if wait == "patiently":
                is_over = waited >= self.patience
            else:
                is_over = wait == "never" or waited >= _BRIEF_SECONDS or held_for >= _STALLED_SECONDS
            if is_over:
                raise Busy(self.path, name)
            if wait == "patiently" and waited >= QUIET_SECONDS and not has_told:
                self.tell(f"Waiting for {name}, which holds the ledger.")
                has_told = True
            time.sleep(pause)
            # Those who cannot wait long ask more often, and so go first.
            pause = min(2 * pause, 0.05 if wait == "patiently" else 0.002)
        self.patience -= time.monotonic() - began

    @contextmanager
    def _noted(self, holder: str) -> Iterator[None]:
        """The note only informs, so a full disk does not stop the command.

        It is overwritten in place, because some file systems flush a file that was truncated.
        """
        with ExitStack() as stack:
            with suppress(OSError):
                note = stack.enter_context(database.beside(self.path, "-holder"))
                note.write(f"{time.time()} {holder}\0".encode(errors="replace"))
                stack.callback(_erase, note.fileno())
            yield

    def _holder(self) -> tuple[str, float] | None:
        """Who holds the lock, and for how many seconds they have."""
        with suppress(OSError, ValueError), open(self.path + "-holder", "rb") as note:
            since, holder = note.read().partition(b"\0")[0].decode(errors="replace").split(" ", 1)
            return holder, time.time() - float(since)
        return None


def _erase(note: int) -> None:
    with suppress(OSError):
        os.lseek(note, 0, os.SEEK_SET)
        os.write(note, b"\0")
