"""Taking in events from elsewhere. Replication is this union by id, and nothing else."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from sqlite3 import Connection, IntegrityError, ProgrammingError

from ledger.kinds import fold
from ledger.store import event_files, log
from ledger.store.event import Event
from ledger.store.event_files import Sealed
from projections import tables

_CHUNK = 20_000


class Intake:
    """Events come in parcels, such as files, and each is taken whole or not at all. The caller holds a transaction."""

    def __init__(self, db: Connection) -> None:
        self.db = db
        self.added = 0
        self.refused: dict[str, str] = {}
        """The cause, by each parcel's label."""
        self.waiting: dict[str, list[Event]] = {}
        """The parcels that are not in the log yet. After `settle`, those with a missing ancestor."""

    def offer(self, label: str, parcel: Iterable[Sealed]) -> list[Event] | None:
        from ledger.vetting import vetted

        try:
            self.waiting[label] = [vetted(sealed) for sealed in parcel]
        except ValueError as cause:
            self.refuse(label, str(cause))
        return self.waiting.get(label)

    def refuse(self, label: str, cause: str) -> None:
        self.waiting.pop(label, None)
        self.refused[label] = cause

    def take_each(self, labelled: Iterator[tuple[str, Sealed]]) -> None:
        """Take any number of single events, holding few in memory."""
        start = log.count(self.db)
        while chunk := list(islice(labelled, _CHUNK)):
            for label, sealed in chunk:
                if log.sealed(self.db, sealed[0]) != sealed:
                    self.offer(label, [sealed])
            self.settle()
        event_files.index_after(self.db, start)

    def settle(self) -> dict[str, list[Event]]:
        """Append every parcel whose ancestors are all there, and return those."""
        while ready := self._ready():
            self.db.execute("SAVEPOINT intake")
            added = log.append(self.db, _in_order(event for parcel in ready.values() for event in parcel))
            faults = {event.id: fault for name in {e.stream for e in added} for event, fault in self._project(name)}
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
        own = {event.id for event in parcel}
        pairs = ((event.stream, each) for event in parcel for each in event.parents if each not in own)
        stream, parent = next(pair for pair in pairs if not log.has(self.db, pair[1]))
        return f"its ancestor {parent[:12]} of {stream} is missing"

    def _ready(self) -> dict[str, list[Event]]:
        ready, needers = dict(self.waiting), defaultdict(list)
        offers = defaultdict[str, int](int)
        for label, parcel in ready.items():
            for event in parcel:
                offers[event.id] += 1
                for parent in event.parents:
                    needers[parent].append(label)
        lost = [parent for parent in needers if not offers[parent]]
        for parent in lost:  # it grows as parcels fall out
            for label in [] if log.has(self.db, parent) else needers[parent]:
                for event in ready.pop(label, ()):
                    offers[event.id] -= 1
                    lost += [] if offers[event.id] else [event.id]
        return ready

    def _project(self, name: str) -> Iterator[tuple[Event, str]]:
        """Refresh the stream's rows, or name the first event that does not fit it."""
        events = sorted(log.of_stream(self.db, name))
        versions = {event.id: event.version for event in events}
        for event in events:
            parents = [versions.get(parent, -1) for parent in event.parents]
            if -1 in parents or event.version != 1 + max(parents, default=0):
                yield event, f"event {event.id[:12]}: its version or its stream does not follow from its parents"
                return
        try:
            tables.refresh(self.db, fold(name, events))
        except (
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            OverflowError,
            ProgrammingError,
            IntegrityError,
        ) as error:
            yield from ((event, f"it does not fit the history of {name} ({error!r})") for event in events)


def _in_order(events: Iterable[Event]) -> list[Event]:
    """Parents first, and otherwise by time, so that the log reads as it happened."""
    ordered, times = sorted(set(events), key=lambda event: event[:2]), dict[str, str]()
    for event in ordered:
        times[event.id] = max(event.at, *(times.get(parent, "") for parent in event.parents), "")
    return sorted(ordered, key=lambda event: times[event.id])
