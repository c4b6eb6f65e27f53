"""Telling a command that failed from one that took effect and then met a failure, such as a full disk."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from xledger.commands.work.changes import Changes
from xledger.ledger.errors import BadUsage, LedgerError
from xledger.ledger.store import log
from xledger.ledger.store.event import Event

_FIX = "Remove the cause, but do not repeat the command: the next one finishes what is left."


class Outcome:
    def __init__(self) -> None:
        self._is_recorded = False
        self._is_pushing = False

    def commit(self, work: Changes) -> None:
        if work.push:
            work.push = self._watched(work.push)
        try:
            work.commit()
        except Exception:
            with suppress(sqlite3.Error):
                self._is_recorded |= bool(work.events) and log.has(work.db, work.events[-1].id)
            raise
        self._is_recorded = bool(work.events or work.staged_events)

    @contextmanager
    def stated(self) -> Iterator[None]:
        """Have an error from the block say so if the command took effect, or may have."""
        try:
            yield
        except OSError as error:
            if not self._is_recorded:
                raise
            raise _after_recording("io-error", f"{error}.") from error
        except LedgerError as error:
            if self._is_recorded and error.code != "write-failed":  # that one says so itself
                raise _after_recording(error.code, error.message) from error
            if self._is_pushing and error.code == "hub-unavailable":
                error.message += " It may have recorded this command. If so, the next write that reaches it pulls that."
            raise

    def _watched(self, push: Callable[[list[Event]], None]) -> Callable[[list[Event]], None]:
        def watched(events: list[Event]) -> None:
            self._is_pushing = True
            push(events)
            self._is_recorded = True  # the hub's commit decides

        return watched


def _after_recording(code: str, cause: str) -> LedgerError:
    return BadUsage(code, f"The command is recorded, but a step after it failed. {cause}", _FIX, recorded=True)
