"""What a roadmap's history says about its steps, which the file alone cannot."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from difflib import get_close_matches

from xledger.ledger.formats.roadmap import Roadmap, Step, parse
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.roadmap.events import OutcomeRecorded, StepChanged, StepDropped
from xledger.ledger.roadmap.folders import is_in_archive
from xledger.ledger.store.event import Event
from xledger.ledger.store.stream import Stream
from xledger.ledger.text_file import RoadmapEdited, TextFile

CARRIED_FROM = "carried-from"
"""The annotation on a step that was deferred in another roadmap, and carried here when that one was archived."""

_TITLES_COMPARED = 10
"""How many new titles are tried as the rewording of one that has gone."""


class Flip(NamedTuple):
    """One change to one step's box."""

    event: Event
    title: str
    after: str
    """The step's new state, or `deleted`."""
    by_hand: bool
    was_deferred: bool
    """Whether it was deferred at any time before, here or in the roadmap that it was carried from."""


@dataclass
class StepHistory:
    was_deferred: bool = False
    is_dropped: bool = False
    """Whether its latest change was a person's cancelling it."""
    blocked_by: set[str] = field(default_factory=set)
    """Every blocker that it has ever named."""
    latest: Flip | None = None


class RoadmapAudit:
    """Replays a roadmap's events. A step is identified by its title, and followed through a slight rewording."""

    def __init__(self, stream: Stream[TextFile]) -> None:
        self.path, text = stream.state or ("", "")
        self.roadmap = parse(text)
        self.flips: list[Flip] = []
        self.moves: list[Event] = []
        """The edits that moved the file into the archive by hand, without `roadmap:archive`."""
        self.history = defaultdict[str, StepHistory](StepHistory)
        """By the step's title."""
        self._was_outside_archive = False
        self._outcome = ""
        for event in stream:
            self._replay(stream, event)

    def was_ever_deferred(self, step: Step) -> bool:
        return step.state == "deferred" or self.history[step.title].was_deferred

    def closed_by_hand(self) -> list[Step]:
        """The steps that were closed in an editor, although closing them needs a passing check or a person."""
        return [step for step in self.roadmap.steps if self._is_closed_by_hand(step)]

    def deleted_deferrals(self) -> list[str]:
        """The titles of the deferred steps that were deleted from the file before they were done."""
        present = {step.title for step in self.roadmap.steps}
        return [
            title
            for title, history in self.history.items()
            if title not in present and history.was_deferred and history.latest and history.latest.after == "deleted"
        ]

    def is_stranded(self) -> bool:
        """Whether the roadmap is in the archive with work that `roadmap:archive` has not dealt with.

        That happens when the file is moved there by hand, or when a merge adds steps to it after it was archived.
        """
        has_open_steps = self.roadmap.having("open") and self._outcome != "superseded"
        has_work = self.roadmap.unresolved_deferrals() or self.deleted_deferrals() or has_open_steps
        return bool(has_work) and self._was_outside_archive and is_in_archive(self.path)

    def _is_closed_by_hand(self, step: Step) -> bool:
        history = self.history[step.title]
        flip = history.latest
        if flip is None or flip.after != step.state:
            return False
        if step.state == "done":
            return flip.by_hand and bool(step.checks)
        return step.state == "cancelled" and flip.was_deferred and not history.is_dropped

    def _replay(self, stream: Stream[TextFile], event: Event) -> None:
        payload, before, after = stream.subject.payload(event), stream.at(event.parents), stream.at((event.id,))
        if isinstance(payload, StepChanged):
            self._note_flip(event, payload.title, payload.STATE, by_hand=False)
        elif isinstance(payload, OutcomeRecorded):
            self._outcome = payload.outcome
        elif after and before != after:
            self._note_new_text(event, before, after)

    def _note_new_text(self, event: Event, before: TextFile | None, after: TextFile) -> None:
        self._was_outside_archive |= not is_in_archive(after.path)
        if before and event.type == RoadmapEdited.TYPE:
            if is_in_archive(after.path) and not is_in_archive(before.path):
                self.moves.append(event)
            self._note_edit(event, parse(before.text), parse(after.text))
        elif before:  # archiving another roadmap can change a link in a step's title
            self._follow_rewordings(parse(before.text), parse(after.text))
        for step in parse(after.text).steps:
            history = self.history[step.title]
            history.was_deferred |= step.state == "deferred" or CARRIED_FROM in step.notes
            history.blocked_by.update(step.blocked_by)

    def _note_edit(self, event: Event, before: Roadmap, after: Roadmap) -> None:
        """Work out which boxes an edit by hand has flipped, and which steps it has deleted."""
        reworded = self._follow_rewordings(before, after)
        old = Counter((reworded.get(step.title, step.title), step.state) for step in before.steps)
        new = Counter((step.title, step.state) for step in after.steps)
        old_titles, new_titles = {title for title, _ in old}, {title for title, _ in new}
        with_checks = {(step.title, "done") for step in after.steps if step.checks}
        for title, state in new - old:
            # Adding a step flips nothing, unless it comes already ticked and has checks that never ran.
            if title in old_titles or (title, state) in with_checks:
                self._note_flip(event, title, state, by_hand=True)
        for title, state in old:
            if title in new_titles or state == "done":
                continue
            is_deferral = self.history[title].was_deferred and not self.history[title].is_dropped
            # If there are no fewer steps than before, an open one that has gone may only have been rewritten.
            if is_deferral or (state == "open" and new.total() < old.total()):
                self._note_flip(event, title, "deleted", by_hand=True)

    def _follow_rewordings(self, before: Roadmap, after: Roadmap) -> dict[str, str]:
        """Move the history of each reworded step to its new title. Returns the new titles, by the old ones."""
        old = dict.fromkeys(step.title for step in before.steps)
        new = dict.fromkeys(step.title for step in after.steps)
        added = [title for title in new if title not in old]
        reworded = {}
        for title in old:
            if title not in new and (match := _rewording_of(title, added[:_TITLES_COMPARED])) is not None:
                reworded[title] = match
                self.history[match] = self.history.pop(title, StepHistory())
                added.remove(match)
        return reworded

    def _note_flip(self, event: Event, title: str, state: str, *, by_hand: bool) -> None:
        history = self.history[title]
        history.latest = Flip(event, title, state, by_hand, history.was_deferred)
        history.was_deferred |= state == "deferred"
        history.is_dropped = event.type == StepDropped.TYPE
        self.flips.append(history.latest)


def _rewording_of(title: str, candidates: list[str]) -> str | None:
    """The first candidate that only adds to the title, or else one that is much like it."""
    extended = [each for each in candidates if title and each.startswith(title)]
    return next(iter(extended or get_close_matches(title, candidates, 1)), None)
