"""The public API for reading a ledger's events."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import Any, NamedTuple, TypeVar

import orjson

from xledger._caller import library_caller
from xledger.commands.services.connection import snapshot
from xledger.ledger.store import log
from xledger.ledger.store.event import Event as _Stored
from xledger.ledger.store.notes import NOTES
from xledger.ledger.times import exact

S = TypeVar("S")


class Event(NamedTuple):
    """One event. Read its fields by name: more may be added."""

    version: int
    id: str
    stream: str
    type: str
    schema: int
    """The version of `data`, which is given as it was stored."""
    parents: tuple[str, ...]
    at: str
    """UTC, as `2026-07-01T12:00:00.000000Z`."""
    actor: str | None
    session: str | None
    command: str
    data: dict[str, Any] | None
    """None once redacted."""
    envelope: bytes
    """The JSON that `id` is the SHA-256 of."""

    @property
    def authority(self) -> dict[str, str] | None:
        """The lease that the session acted under, and its role there."""
        noted = orjson.loads(self.envelope).get("authority") or {}
        return {key: value for key, value in noted.items() if key not in NOTES} or None


class Ledger:
    """One snapshot of a ledger, which later writes do not change. Get one from `open_ledger`."""

    def __init__(self, db: Connection) -> None:
        self._db = db

    def events(
        self,
        *,
        stream: str | None = None,
        type: str | None = None,
        actor: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> Iterator[Event]:
        """The events that meet every condition, oldest first. `*` in a type is a wildcard."""
        streams, types, actors = ([each] if each else [] for each in (stream, type, actor))
        start, end = (each and exact(each.astimezone(UTC)) for each in (since, until))
        return map(_decoded, log.matching(self._db, log.Filter(streams, types, actors, (), start or None, end or None)))

    def replay(self, evolve: Callable[[S, Event], S], initial: Callable[[], S]) -> Iterator[tuple[str, S]]:
        """Run a projector over each stream in fold order, and yield the stream's name and last state."""
        for name, events in log.by_stream(self._db):
            state = initial()
            for event in sorted(events):
                state = evolve(state, _decoded(event))
            yield name, state


@contextmanager
def open_ledger(project_root: str | os.PathLike[str] | None = None) -> Iterator[Ledger]:
    """Open the ledger of a project, by default the one here. Like any report, it first imports new event files."""
    with snapshot(library_caller(project_root)) as db:
        yield Ledger(db)


def _decoded(event: _Stored) -> Event:
    return tuple.__new__(Event, (*event[:10], event.data and orjson.loads(event.data), event.envelope))
