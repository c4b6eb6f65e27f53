"""Following the ledger for all open pages at once, and sharing the work of answering them."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.page import live
from xledger.ledger.errors import LedgerError

_POLL_SECONDS = 0.2
_KEPT_SECONDS = 2
"""Some facts change with no event, such as ages and whether a holder's process is there."""

T = TypeVar("T")


class LedgerWatch:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        # Each view that is being worked out holds memory, so few are at once. The pulse must not wait behind them.
        self._viewers, self._poller = ThreadPoolExecutor(2), ThreadPoolExecutor(1)
        self._answers: dict[object, tuple[float, asyncio.Future[bytes]]] = {}
        self._pulse: tuple[float, asyncio.Future[str]] | None = None

    async def changes(self) -> AsyncIterator[str]:
        """The pulse at first, and then whenever it changes. While no page listens, nothing is polled."""
        last = None
        while True:
            if (pulse := await self._latest(_POLL_SECONDS)) != last:
                yield (last := pulse)
            await asyncio.sleep(_POLL_SECONDS / 2)

    async def view(self, name: str, asked: dict[str, str]) -> bytes:
        """Pages that ask for the same view of the same ledger share one answer."""
        key, now = (await self._latest(0), name, *sorted(asked.items())), time.monotonic()
        self._answers = {k: (at, e) for k, (at, e) in self._answers.items() if now - at < _KEPT_SECONDS or not e.done()}
        if key not in self._answers:
            self._answers[key] = now, _in(self._viewers, partial(self._rendered, name, asked))
        return await asyncio.shield(self._answers[key][1])

    def close(self) -> None:
        for pool in (self._viewers, self._poller):
            pool.shutdown(wait=False, cancel_futures=True)

    async def _latest(self, seconds: float) -> str:
        """A pulse that is at most this old."""
        now = time.monotonic()
        if self._pulse is None or (now - self._pulse[0] >= seconds and (self._pulse[1].done() or not seconds)):
            self._pulse = now, _in(self._poller, self._read_pulse)
        return await asyncio.shield(self._pulse[1])

    def _read_pulse(self) -> str:
        try:
            return live.pulse(self._caller)
        except LedgerError as error:  # the page then asks for its view, and is told the cause
            return error.code

    def _rendered(self, name: str, asked: dict[str, str]) -> bytes:
        return json.dumps(live.view(self._caller, name, asked), separators=(",", ":")).encode()


def _in(pool: ThreadPoolExecutor, function: Callable[[], T]) -> "asyncio.Future[T]":
    return asyncio.get_running_loop().run_in_executor(pool, function)
