"""What a change adds to the ledger."""

from functools import cached_property

from xledger.commands.adapters import git_delivery
from xledger.commands.services import changed_files
from xledger.commands.services.changed_files import TRACKED
from xledger.commands.services.delivery.ci_guard import ended_at
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.formats.paths import IN_PROGRESS, PROJECT_DEFINITION, place_at
from xledger.ledger.scope import endings
from xledger.ledger.scope.events import Renamed, is_link_update
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import event_files
from xledger.ledger.store.event import Event
from xledger.ledger.store.kinds import kind_of
from xledger.projections.read import queue


class Contents:
    """From the commit `base` to the working tree. Edits that nobody has recorded become events of `work`."""

    def __init__(self, work: UnitOfWork, base: str) -> None:
        self._work, self._base = work, base
        changes = changed_files.since(work.checkout, base, TRACKED)
        changes |= dict.fromkeys(
            changed_files.untracked(work.checkout, TRACKED, with_ignored=False), git_delivery.ADDED
        )
        filed = [each for path, how in changes.items() if how == git_delivery.ADDED for each in self._events_in(path)]
        edited = {place.stream for place in map(place_at, changes) if place}
        for name in sorted({PROJECT_DEFINITION, *edited}):
            work.briefs.record_edits(name)
        self._gone = [
            place for path, how in changes.items() if how == git_delivery.DELETED and (place := place_at(path))
        ]
        self.restated = sorted({event.stream for event in work.events if event.type == Renamed.TYPE})
        """The scopes whose work under another name has yet to be moved to this one."""
        added = [*filed, *work.events]
        self.events = {event.id for event in added}
        self.streams = sorted({*edited, *(event.stream for event in added)})

    @cached_property
    def scopes(self) -> list[Scope]:
        names = (name for name in self.streams if kind_of(name) == "scope")
        return list(filter(None, (self._work.in_checkout(name).state for name in names)))

    @cached_property
    def completed(self) -> list[Scope]:
        return [each for each in self.scopes if each.status == "completed" and self._is_completed_here(each)]

    @property
    def worked_on(self) -> list[Scope]:
        """Those that the change completes, and the active ones in which it does more than update a link."""
        return [
            each for each in self.scopes if each in self.completed or (each.folder == "active" and self._acts_on(each))
        ]

    @property
    def dropped(self) -> list[str]:
        """Where the base has the pending or active briefs that the change cancels or removes."""
        accepted = (each for each in self._gone if each.folder in IN_PROGRESS)
        now = {each.path: self._work.in_checkout(queue.named(self._work.db, each.stream)).state for each in accepted}
        return [path for path, scope in now.items() if scope is None or scope.status == "cancelled"]

    def _is_completed_here(self, scope: Scope) -> bool:
        """Adopted work was never put to the gates. The write guard sees to it that none is adopted late."""
        completions = {event for event, _ in endings.records(self._work.in_checkout(scope.name)) if event}
        if not completions or completions & self.events:
            return bool(completions)
        names = (scope.name, *scope.former_names, *filter(None, [scope.lost_name]))
        found = (ended_at(self._work.checkout, self._base, name) for name in names)
        landed = [each.brief for each in found if each and each.status == "completed"]
        if not landed:
            return True
        # No verb adds an acceptance command to completed work, but a merge can, and the completion never met that one.
        met = {line for brief in landed for line in brief.acceptance_commands}
        return not met.issuperset(scope.brief.acceptance_commands)

    def _acts_on(self, scope: Scope) -> bool:
        stream = self._work.in_checkout(scope.name)
        return any(each.id in self.events and not is_link_update(stream.subject.payload(each)) for each in stream)

    def _events_in(self, path: str) -> list[Event]:
        name = path.rpartition("/")[2].removesuffix(".jsonl")
        return event_files.events_in(self._work.db, name) if path == event_files.path_of(name) else []
