"""Putting a limit on every wait for the hub. The driver has none once it is connected, and the server may be silent."""

import time
from collections.abc import Callable, Generator
from concurrent.futures import Future, wait
from threading import Thread
from typing import Any, TypeVar

import psycopg

from xledger.ledger.store import lock

SILENCE_SECONDS = 10
LOCK_SECONDS = 20
"""Less than the wait for the local lock, so that a write with --offline outlasts one that is stuck here."""
LEAST_SECONDS = 2
"""What a command allows the hub even if it has used up its patience on the local lock."""

T = TypeVar("T")


class Watch:
    """One command's waits for the hub. They draw on the same patience as its wait for the local lock."""

    def __init__(self, local: lock.Lock | None = None) -> None:
        """With no `local`, as for a look at a connection that was kept, it waits only the least time."""
        self._local = local or lock.Lock("", lambda line: None, patience=0)
        self._told = set[str]()
        self.holder: Callable[[], str | None] = lambda: None
        """Gives the client whose lock the statement in progress is waiting for, if it is."""

    def connect(self, connect: Callable[[], T]) -> T:
        """In a thread, because the driver's own limit is for each address, and does not cover looking up the name."""
        outcome, began = Future[T](), time.monotonic()

        def run() -> None:
            try:
                outcome.set_result(connect())
            except BaseException as error:
                outcome.set_exception(error)

        Thread(target=run, daemon=True).start()
        while not wait([outcome], 0.1).done:
            self.check(time.monotonic() - began)
        self._local.patience -= time.monotonic() - began
        return outcome.result()

    def exchange(self, steps: Generator[Any, Any, T]) -> Generator[Any, Any, T]:
        """Pass the driver's steps through. It is woken several times a second, and told if the socket is ready."""
        began = heard = time.monotonic()
        try:
            wanted = next(steps)
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                else:
                    self.check(time.monotonic() - heard)
                wanted = steps.send(ready)
        except StopIteration as stop:
            if self.holder():
                self._local.patience -= time.monotonic() - began
            return stop.value  # type: ignore[no-any-return]

    def check(self, silent_for: float) -> None:
        holder = self.holder()
        limit = min(LOCK_SECONDS if holder else SILENCE_SECONDS, max(self._local.patience, LEAST_SECONDS))
        if silent_for >= limit:
            cause = f"{holder} has held the project's lock" if holder else "it was silent"
            raise GaveUp(f"{cause} for {silent_for:.0f} seconds")
        line = f"Waiting for {holder}, which holds the hub." if holder else "Waiting for the hub to answer."
        if silent_for >= lock.QUIET_SECONDS and line not in self._told:
            self._told.add(line)
            self._local.tell(line)


class GaveUp(psycopg.OperationalError):
    pass


class Watched(psycopg.Connection[Any]):
    watch: Watch | None = None
    """That of the command which is using the connection."""

    def wait(self, gen: Any, *args: Any, **options: Any) -> Any:
        try:
            return super().wait((self.watch or Watch()).exchange(gen), *args, **options)
        except GaveUp:
            self.close()  # or the rollback would wait for the hub too
            raise
