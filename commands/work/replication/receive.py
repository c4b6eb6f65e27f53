"""Importing events from event files, exports and the hub. Replication only ever adds the events that are missing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from sqlite3 import Connection, IntegrityError, ProgrammingError

from xledger.ledger.store import event_files, log, origins
from xledger.ledger.store.event import REDACTED, Event
from xledger.ledger.store.event_files import Sealed
from xledger.ledger.store.kinds import fold
from xledger.ledger.store.origins import Origin
from xledger.projections import tables

_CHUNK, _CHUNK_BYTES = 20_000, 32 << 20
_STREAMS_AT_A_TIME = 200
_REDACTION = "redaction of "
_MISFITS = (ValueError, LookupError, TypeError, AttributeError, OverflowError, ProgrammingError, IntegrityError)


class Receiver:
    """Imports events in parcels, such as files, each of them whole or not at all. The caller holds a transaction."""

    def __init__(self, db: Connection) -> None:
        self.db = db
        self.added = 0
        self.refused: dict[str, str] = {}
        """Why each refused parcel was refused, by its label."""
        self.waiting: dict[str, list[Event]] = {}
        """The parcels that are not in the log yet. After `settle`, only those with a missing ancestor are left."""

    def offer(self, label: str, parcel: Iterable[Sealed]) -> list[Event] | None:
        from xledger.ledger.validation import validated

        try:
            self.waiting[label] = [validated(sealed) for sealed in parcel]
        except ValueError as cause:
            self.refuse(label, str(cause))
        return self.waiting.get(label)

    def refuse(self, label: str, cause: str) -> None:
        self.waiting.pop(label, None)
        self.refused[label] = cause

    def take_each(self, labelled: Iterator[tuple[str, Sealed]], via: str) -> None:
        """Import a stream of single events, a chunk at a time, so that memory stays flat. `via` is their origin."""
        start = log.count(self.db)
        while chunk := _next_chunk(labelled):
            for label, sealed in chunk:
                if log.sealed(self.db, sealed[0]) != sealed:
                    self.offer(label, [sealed])
            self.settle()
            # An event that had only been read from a file is now known to be a teammate's.
            noted = origins.of_events(self.db, (sealed[0] for _, sealed in chunk))
            origins.replace(self.db, Origin(via), [id for id, found in noted.items() if origins.is_only_read(found)])
        event_files.index_after(self.db, start)
        origins.note_after(self.db, Origin(via), start)

    def settle(self) -> dict[str, list[Event]]:
        """Append every parcel whose ancestors are all there, and return those."""
        while ready := self._ready():
            self.db.execute("SAVEPOINT intake")
            faults = dict(self._validate_redactions(ready))
            added = log.append(self.db, _in_order(event for parcel in ready.values() for event in parcel))
            faults |= self._project({event.stream for event in added})
            bad = {label: faults[event.id] for label in ready for event in ready[label] if event.id in faults}
            if bad:
                self.db.execute("ROLLBACK TO intake")
            self.db.execute("RELEASE intake")
            self.refused |= bad
            for label in bad or ready:
                del self.waiting[label]
            if not bad:
                self.added += len(added)
                break
        return ready

    def problems(self) -> dict[str, str]:
        return self.refused | {label: self._missing(parcel) for label, parcel in self.waiting.items()}

    def _missing(self, parcel: list[Event]) -> str:
        own = {key for event in parcel for key in _offers(event)}
        event, need = next((e, key) for e in parcel for key in _needs(e) if key not in own and not self._has(key))
        if need in event.parents:
            return f"its ancestor {need[:12]} of {event.stream} is missing"
        return f"the payload of event {event.id[:12]} is blank, and no redaction explains it"

    def _has(self, need: str) -> bool:
        return log.has(self.db, need.removeprefix(_REDACTION))

    def _ready(self) -> dict[str, list[Event]]:
        ready, needers, offers = dict(self.waiting), defaultdict(list), Counter[str]()
        for label, parcel in ready.items():
            for event in parcel:
                offers.update(_offers(event))
                for need in _needs(event):
                    needers[need].append(label)
        lost = [need for need in needers if not offers[need]]
        for need in lost:  # it grows as parcels fall out
            for label in [] if self._has(need) else needers[need]:
                fallen = [key for event in ready.pop(label, ()) for key in _offers(event)]
                offers.subtract(fallen)
                lost += [key for key in fallen if not offers[key]]
        return ready

    def _validate_redactions(self, ready: dict[str, list[Event]]) -> Iterator[tuple[str, str]]:
        """Check each redaction before it takes effect, while the payload that it blanks can still be read."""
        from xledger.ledger.validation import validate_redaction

        offered = [event for parcel in ready.values() for event in parcel]
        for redaction in (each for each in offered if each.type == REDACTED):
            known = [
                *(each for each in offered if each.stream == redaction.stream),
                *log.of_stream(self.db, redaction.stream),
            ]
            try:
                validate_redaction(fold(redaction.stream, {each.id: each for each in known}.values()), redaction)
            except _MISFITS as cause:
                yield redaction.id, f"event {redaction.id[:12]}: {cause}"

    def _project(self, names: set[str]) -> dict[str, str]:
        """Refresh the streams' rows. Returns what is wrong with each event that does not fit its stream."""
        faults, waiting = dict[str, str](), list[tuple[str, tables.Rows]]()
        for name, events in log.by_stream(self.db, names):
            if misplaced := _first_misplaced(events):
                faults[misplaced.id] = (
                    f"event {misplaced.id[:12]}: its version or its stream does not follow from its parents"
                )
                continue
            try:
                waiting.append((name, tables.rows_of(fold(name, events))))
            except _MISFITS as error:
                faults |= _misfits(name, events, error)
            if len(waiting) == _STREAMS_AT_A_TIME:
                faults |= self._store(waiting)
                waiting = []
        return faults | self._store(waiting)

    def _store(self, streams: list[tuple[str, tables.Rows]]) -> dict[str, str]:
        """A value that SQLite refuses is traced to its stream by trying each alone. The caller then rolls back."""
        try:
            tables.store(self.db, streams)
        except _MISFITS as error:
            if len(streams) == 1:
                return _misfits(streams[0][0], log.of_stream(self.db, streams[0][0]), error)
            if faults := {key: fault for each in streams for key, fault in self._store([each]).items()}:
                return faults
            raise
        return {}


def _next_chunk(labelled: Iterator[tuple[str, Sealed]]) -> list[tuple[str, Sealed]]:
    chunk, size = [], 0
    for label, sealed in islice(labelled, _CHUNK):
        chunk.append((label, sealed))
        if (size := size + len(sealed[1]) + len(sealed[2] or b"")) > _CHUNK_BYTES:
            break
    return chunk


def _first_misplaced(events: list[Event]) -> Event | None:
    versions = {event.id: event.version for event in events}
    for event in sorted(events):
        parents = [versions.get(parent, -1) for parent in event.parents]
        if -1 in parents or event.version != 1 + max(parents, default=0):
            return event
    return None


def _misfits(name: str, events: list[Event], error: Exception) -> dict[str, str]:
    return {event.id: f"it does not fit the history of {name} ({error!r})" for event in events}


def _needs(event: Event) -> tuple[str, ...]:
    return event.parents if event.data is not None else (*event.parents, _REDACTION + event.id)


def _offers(event: Event) -> tuple[str, ...]:
    return (event.id, _REDACTION + log.target_of(event)) if event.type == REDACTED else (event.id,)


def _in_order(events: Iterable[Event]) -> list[Event]:
    """Parents come before their children, and the rest is in order of time, so that the log reads as it happened."""
    ordered, times = sorted(events, key=lambda event: (*event[:2], event.data is None)), dict[str, str]()
    for event in ordered:
        times[event.id] = max(event.at, *(times.get(parent, "") for parent in event.parents), "")
    return sorted(ordered, key=lambda event: times[event.id])
