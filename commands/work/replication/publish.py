"""Writing a command's events as event files, along with any earlier ones that they need."""

from typing import Protocol

from xledger.commands.work.changes import Changes
from xledger.commands.work.replication import checkout_events
from xledger.ledger.store import event_files, log
from xledger.ledger.store.event import REDACTED, Event
from xledger.ledger.store.kinds import is_brief, travels_in_git
from xledger.ledger.wording import counted, first_few

WRITE_ALL_EVENT_FILES = "carry-all"
"""A cache key: the checkout has just begun to keep event files, so the next write brings them all."""


class Tracked(Protocol):
    """The tracked files of the checkout, which must always show the events that it has files for."""

    def needed_event_files(self) -> set[str]: ...

    def catch_up(self, events: list[Event]) -> None: ...


def publish(work: Changes, tracked: Tracked) -> None:
    brought = _bring(work, tracked)
    files = brought | event_files.grouped(work.events)
    contents = {event_files.path_of(name): event_files.content_of(events) for name, events in files.items()}
    for path, content in (contents | event_files.SETTINGS if files else {}).items():
        if not work.checkout.stat(path):
            work.write(path, content)
    _blank(work, [event for events in files.values() for event in events if event.type == REDACTED])
    if brought:
        work.cache_updates[WRITE_ALL_EVENT_FILES] = None
        names = sorted({event.stream for events in brought.values() for event in events})
        about = ", ".join(first_few(names, 3))
        work.notes.append(f"Brought along {counted(len(brought), 'event file')} with the history of {about}.")


def _bring(work: Changes, tracked: Tracked) -> dict[str, list[Event]]:
    """The earlier event files that the checkout needs, by name.

    A file can hold events of other scopes. Then their briefs are brought up to date, and their ancestors come too.
    """
    project, brought = work.project, dict[str, list[Event]]()
    wanted = set(
        checkout_events.absent(project)
        if work.cache_updates.get(WRITE_ALL_EVENT_FILES) or project.cache.get(WRITE_ALL_EVENT_FILES)
        else ()
    )
    wanted |= _ancestors(work, work.events)
    while wanted := (wanted | tracked.needed_event_files()) - brought.keys():
        for name in sorted(wanted):
            brought[name] = event_files.events_in(project.db, name)
            tracked.catch_up(brought[name])
            wanted |= _ancestors(work, brought[name])
    return brought


def _ancestors(work: Changes, events: list[Event]) -> set[str]:
    """The event files with ancestors of these events that the checkout lacks. `Briefs` finds those of briefs."""
    others = [each for each in events if each.parents and travels_in_git(each.stream) and not is_brief(each.stream)]
    found = set[str]()
    for name in {each.stream for each in others}:
        lacking = checkout_events.lacking(work.project, name)
        needed = work.stream(name).ancestry(each.id for each in others if each.stream == name)
        found.update(lacking[each] for each in needed & lacking.keys())
    return found


def _blank(work: Changes, redactions: list[Event]) -> None:
    targets = set(map(log.target_of, redactions))
    streams = {redaction.stream for redaction in redactions}
    for name in {name for stream in streams for id, name in event_files.of_stream(work.db, stream) if id in targets}:
        events = (e._replace(data=None) if e.id in targets else e for e in event_files.events_in(work.db, name))
        work.write(event_files.path_of(name), event_files.content_of(events), checkout_events.read(work.project, name))
