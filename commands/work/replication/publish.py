"""Writing a command's events as event files, along with the earlier events of the same streams that they need."""

from collections.abc import Iterable

from xledger.commands.work.changes import Changes
from xledger.commands.work.replication import checkout_events
from xledger.ledger.store import event_files, log, origins
from xledger.ledger.store.event import REDACTED, Event, Heads
from xledger.ledger.store.kinds import travels_in_git
from xledger.ledger.wording import counted, first_few

WRITE_ALL_EVENT_FILES = "carry-all"
"""A cache key: the checkout has just begun to keep event files, so the next write brings them all."""


def publish(work: Changes, points: Iterable[tuple[str, Heads]]) -> None:
    """`points` are those that the checkout must reach besides the command's own events, each with its stream."""
    earlier = _lacking(work, [*points, *((each.stream, each.parents) for each in work.events)])
    brought = event_files.grouped(earlier)
    files = brought | event_files.grouped(work.events)
    for name, events in files.items():
        if not work.checkout.stat(path := event_files.path_of(name)):
            work.write(path, event_files.content_of(events))
    if files:
        _write_settings(work)
        work.in_transaction.append(lambda: _note(work, files, earlier))
    blank(work, [event for events in files.values() for event in events if event.type == REDACTED])
    if brought:
        about = ", ".join(first_few(sorted({event.stream for event in earlier}), 3))
        work.notes.append(f"Brought along {counted(len(brought), 'event file')} with the history of {about}.")


def blank(work: Changes, redactions: list[Event]) -> None:
    """Take the redacted payloads out of this checkout's event files."""
    targets = set(map(log.target_of, redactions))
    streams = {redaction.stream for redaction in redactions}
    for name in {name for stream in streams for id, name in event_files.of_stream(work.db, stream) if id in targets}:
        path, present = event_files.path_of(name), checkout_events.read(work.project, name)
        if present is not None or path in work.writes:
            events = (e._replace(data=None) if e.id in targets else e for e in event_files.events_in(work.db, name))
            work.write(path, event_files.content_of(events), present)


def _lacking(work: Changes, points: list[tuple[str, Heads]]) -> list[Event]:
    wanted: dict[str, set[str]] = {}
    for name, heads in points:
        if heads and travels_in_git(name):
            wanted.setdefault(name, set()).update(heads)
    found, new = list[Event](), {event.id for event in work.events}
    for name, heads_wanted in wanted.items():
        if lacking := checkout_events.lacking(work.project, name).keys() - new:
            stream = work.stream(name)
            found += (stream.events[each] for each in lacking & stream.ancestry(heads_wanted))
    targets = {log.target_of(event) for event in work.events if event.type == REDACTED}
    return [event._replace(data=None) if event.id in targets else event for event in found]


def _write_settings(work: Changes) -> None:
    for path, content in event_files.SETTINGS.items():
        found = work.checkout.stat(path)
        if found is None:
            work.write(path, content)
        elif found.st_size != len(content) and work.checkout.read(path) == event_files.FIRST_ATTRIBUTES:
            work.write(path, content, event_files.FIRST_ATTRIBUTES)


def _note(work: Changes, files: dict[str, list[Event]], earlier: list[Event]) -> None:
    """Index the files, and note that this branch has their events."""
    event_files.index_all(work.db, ((name, [event.id for event in events]) for name, events in files.items()))
    if origin := checkout_events.origin(work.project, origins.VERB):
        # An event with no origin stays in view for good, and must not come to depend on this branch.
        noted = origins.of_events(work.db, (event.id for event in earlier)) if earlier else {}
        origins.note(work.db, origin, [*noted, *(event.id for event in work.events if travels_in_git(event.stream))])
