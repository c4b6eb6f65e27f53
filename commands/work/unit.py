"""The unit of work: one command's changes, together with the tracked files that have to show them."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from xledger.commands.work.changes import Changes
from xledger.commands.work.policy import current_settings, policy, roadmap_folder
from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.replication.publish import publish
from xledger.commands.work.tracked.briefs import Briefs
from xledger.ledger.store.event import Event
from xledger.ledger.store.kinds import is_brief, is_text_file
from xledger.ledger.store.stream import Stream

if TYPE_CHECKING:
    from xledger.commands.work.tracked.text_files import TextFiles
    from xledger.ledger.policy.fields import Policy


class UnitOfWork(Changes):
    """Edits that people made to a file are recorded when it is first used, and the files are written last."""

    def __init__(self, project: Project, actor: str | None = None, session: str | None = None) -> None:
        super().__init__(project, actor, session)
        self.briefs = Briefs(self, lambda: self.keeps_event_files)
        self.unrecorded_scopes: list[str] | None = None
        """Filled in by `scan.unrecorded_scopes`."""
        self._text_files: TextFiles | None = None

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
        return checkout_events.can_keep(self.checkout) and bool(current_settings(self.project)["eventFiles"].current)

    def lagging(self, wanted: Callable[[str], bool] = is_brief) -> list[str]:
        """The streams for which the ledger has events that this checkout has no event file for."""
        return list(filter(wanted, checkout_events.lagging(self.project))) if self.keeps_event_files else []

    def in_checkout(self, name: str) -> Stream[Any]:
        """As much of the stream as this checkout has reached."""
        if is_brief(name):
            return self.briefs.in_checkout(name)
        return self.text_files.in_checkout(name) if is_text_file(name) else self._with_event_files(name)

    def needed_event_files(self) -> set[str]:
        """The event files that this checkout lacks, although its briefs and text files now show their events."""
        return self.briefs.needed_event_files() | (self._text_files.needed_event_files() if self._text_files else set())

    def catch_up(self, events: list[Event]) -> None:
        """Have the files show these events too."""
        for event in events:
            if is_text_file(event.stream):
                self.text_files.catch_up(event)
        self.briefs.catch_up([event for event in events if is_brief(event.stream)])

    def commit(self) -> None:
        self.briefs.update_links()
        if self.keeps_event_files:
            publish(self, tracked=self)
        self.briefs.write_files()
        if self._text_files:
            self._text_files.write_files()
        super().commit()

    def _with_event_files(self, name: str) -> Stream[Any]:
        """As much of the stream as this checkout has event files for."""
        stream = self.stream(name)
        lacking = checkout_events.lacking(self.project, name) if stream.events and self.keeps_event_files else {}
        if not (lacking and checkout_events.has_folder(self.checkout)):
            return stream
        return stream.up_to(stream.events.keys() - lacking.keys())
