"""Where the events are that a checkout lacks, so that a report or a refusal can name the place."""

from collections.abc import Callable, Collection
from functools import cached_property

from xledger.commands.work.policy import keeps_event_files
from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.standing.shelved import Branches
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.events import is_link_update
from xledger.ledger.store import event_files, origins
from xledger.ledger.store.event import Event
from xledger.ledger.store.kinds import travels_in_git
from xledger.ledger.store.origins import DELIVERY, FILE, HUB, IMPORT, RECOVERY, VERB

HERE, ELSEWHERE, SHELVED = "here", "elsewhere", "shelved"


class Whereabouts(NamedTuple):
    """The place of work that is elsewhere."""

    branch: str | None = None
    worktree: str | None = None
    via: str | None = None
    """How this database came by the work, as an `Origin` says it. None if release 0.1.0 stored it."""

    def __str__(self) -> str:
        if self.branch:
            return f"branch {self.branch}"
        return self.worktree or {HUB: "the hub", IMPORT: "an import"}.get(self.via or "", "another checkout")


def standings(project: Project) -> Callable[[Event], str]:
    """Gives any event's standing. Without event files all are here, and so are the events of local streams."""
    absent = checkout_events.absent(project) if keeps_event_files(project) else []
    lacked = {event_id for _, event_id in event_files.only_in(project.db, absent)}
    shelved = {event_id for ids in project.shelved.values() for event_id in ids}
    return lambda event: SHELVED if event.id in shelved else ELSEWHERE if event.id in lacked else HERE


class Places:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._lacking: dict[str, Collection[str]] = {}

    def of_streams(self, names: Collection[str] | None = None) -> dict[str, Whereabouts]:
        """The place of each of these streams, or of all, whose latest work is elsewhere."""
        lagging = checkout_events.lagging(self._project) if self._has_event_files and names != [] else []
        wanted = set(lagging if names is None else names).intersection(lagging)
        return {name: place for name in sorted(wanted) if (place := self.of_stream(name))}

    def of_stream(self, name: str) -> Whereabouts | None:
        """Where the stream's latest work is, or None if this checkout has all of it. An updated link is no work."""
        if not (ids := set(self._lacks(name)).difference(self._project.shelved.get(name, ()))):
            return None
        stream = self._project.stream(name)
        events = [e for e in stream if e.id in ids and not is_link_update(stream.subject.payload(e))]
        return self.of_event(max(events).id) if events else None

    def of_event(self, event_id: str) -> Whereabouts:
        found = origins.of_events(self._project.db, [event_id]).get(event_id)
        if not found:
            return Whereabouts()
        preferred = (DELIVERY, VERB, HUB, IMPORT, RECOVERY, FILE)
        origin = min(found, key=lambda each: (not self._branches.is_live(each), preferred.index(each.via)))
        return Whereabouts(origin.branch, origin.worktree, origin.via)

    def _lacks(self, name: str) -> Collection[str]:
        if name not in self._lacking:
            is_filed = travels_in_git(name) and self._has_event_files
            self._lacking[name] = checkout_events.lacking(self._project, name) if is_filed else ()
        return self._lacking[name]

    @cached_property
    def _has_event_files(self) -> bool:
        return keeps_event_files(self._project)

    @cached_property
    def _branches(self) -> Branches:
        return Branches(self._project)
