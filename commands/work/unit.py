"""The unit of work: one command's changes, together with the tracked files that have to show them."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from xledger.commands.work.changes import Changes
from xledger.commands.work.policy import keeps_event_files, policy, roadmap_folder
from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.replication.publish import WRITE_ALL_EVENT_FILES, publish
from xledger.commands.work.standing.team_briefs import TeamBriefs
from xledger.commands.work.tracked import links
from xledger.commands.work.tracked.base import TrackedFiles
from xledger.ledger.errors import Refusal
from xledger.ledger.store.event import Heads
from xledger.ledger.store.kinds import is_brief, is_text_file
from xledger.ledger.store.stream import Stream

if TYPE_CHECKING:
    from xledger.commands.work.tracked.text_files import TextFiles
    from xledger.ledger.policy.fields import Policy
    from xledger.ledger.scope.state import Scope


class UnitOfWork(Changes):
    """Edits that people made to a file are recorded when it is first used, and the files are written last."""

    def __init__(self, project: Project, actor: str | None = None, session: str | None = None) -> None:
        super().__init__(project, actor, session)
        self.briefs = TeamBriefs(self, lambda: self.keeps_event_files, self._share_out)
        self.unrecorded_scopes: list[str] | None = None
        """Filled in by `scan.unrecorded_scopes`."""
        self._text_files: TextFiles | None = None
        self._brought: dict[str, Heads] = {}

    @property
    def text_files(self) -> "TextFiles":
        """Decisions, artifacts and roadmaps. Most verbs use none, so their code is loaded on first use."""
        if self._text_files is None:
            from xledger.commands.work.tracked.text_files import TextFiles

            self._text_files = TextFiles(self, self._with_event_files, roadmap_folder(self.project))
        return self._text_files

    @cached_property
    def policy(self) -> "Policy":
        """The policy in this checkout. An edit to the project definition is recorded first."""
        return policy(self.project, self.briefs)

    @cached_property
    def keeps_event_files(self) -> bool:
        return keeps_event_files(self.project)

    def lagging(self, wanted: Callable[[str], bool] = is_brief) -> list[str]:
        """The streams that have live events which this checkout has no event file for."""
        return list(filter(wanted, checkout_events.lagging(self.project))) if self.keeps_event_files else []

    def in_checkout(self, name: str) -> Stream[Any]:
        """As much of the stream as this checkout has reached."""
        tracked = self._tracking(name)
        return tracked.in_checkout(name) if tracked else self._with_event_files(name)

    def with_team(self, name: str) -> Stream[Any]:
        """All the live events of a stream that has no file, such as a review. Refuses those that only a file gave."""
        stream = self.stream(name)
        if self.keeps_event_files and (lacking := checkout_events.lacking(self.project, name)):
            from xledger.commands.work.standing import bringing

            bringing.require_from_team(self.project, name, lacking)
        return stream

    def bring(self, name: str) -> None:
        """Give this checkout all of the stream's live events."""
        if tracked := self._tracking(name):
            tracked.catch_up(name, self.stream(name).heads)
        else:
            self._brought[name] = self.stream(name).heads

    def _finish(self) -> None:
        links.update(self.briefs)
        if self.keeps_event_files:
            self._bring_reviews()
            if self.cache_updates.get(WRITE_ALL_EVENT_FILES) or self.project.cache.get(WRITE_ALL_EVENT_FILES):
                self.cache_updates[WRITE_ALL_EVENT_FILES] = None
                for name in self.lagging(bool):
                    self.bring(name)
            publish(self, [*self._brought.items(), *(point for each in self._tracked() for point in each.bases())])
        for each in self._tracked():
            each.write_files()
        super()._finish()

    def _bring_reviews(self) -> None:
        """A scope's gates rely on its reviews, so those travel with it, wherever they were recorded."""
        for scope in filter(None, map(self._last_known, self.briefs.acted_on)):
            if scope.folder and self.has_events(name := f"review/{scope.first_name}"):
                # If a stranger's review is in the way, a gate that asked for the reviews has refused already.
                with suppress(Refusal):
                    self._brought[name] = self.with_team(name).heads

    def _share_out(self, scope: "Scope", name: str) -> None:
        from xledger.commands.work.sharing_out import share_out

        share_out(self, scope, name)

    def _last_known(self, name: str) -> "Scope | None":
        """Of a removed scope, its state before that, since an edit on another branch would bring it back."""
        if scope := self.briefs.in_file(name):
            return scope
        from xledger.ledger.scope.departures import removal

        stream = self.in_checkout(name)
        return stream.last_state(stream.heads) if removal(stream) else None

    def _tracking(self, name: str) -> TrackedFiles[Any] | None:
        return self.briefs if is_brief(name) else self.text_files if is_text_file(name) else None

    def _tracked(self) -> list[TrackedFiles[Any]]:
        return [self.briefs, *filter(None, [self._text_files])]

    def _with_event_files(self, name: str) -> Stream[Any]:
        """As much of the stream as this checkout has event files for."""
        stream = self.stream(name)
        lacking = checkout_events.lacking(self.project, name) if stream.events and self.keeps_event_files else {}
        if not (lacking and checkout_events.has_folder(self.checkout)):
            return stream
        return stream.up_to(stream.events.keys() - lacking.keys())
