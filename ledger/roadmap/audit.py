"""What a roadmap's history says of its steps, which the file alone cannot."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import NamedTuple

from xledger.ledger.formats.roadmap import Roadmap, Step, parse
from xledger.ledger.roadmap.events import OutcomeRecorded, StepChanged, StepDropped
from xledger.ledger.roadmap.folders import is_put_away
from xledger.ledger.store.event import Event
from xledger.ledger.store.stream import Stream
from xledger.ledger.text_file import TEXT_EVENTS, TextFile

CARRIED = "carried-from"

_NEARBY = 10


class Flip(NamedTuple):
    event: Event
    title: str
    after: str
    """A state, or `deleted`."""
    by_hand: bool
    was_deferred: bool
    """At any time before, here or in the roadmap that it was carried from."""


@dataclass
class Past:
    """What is remembered of one step."""

    was_deferred: bool = False
    is_dropped: bool = False
    blocked_by: set[str] = field(default_factory=set)
    latest: Flip | None = None


class RoadmapAudit:
    """A step is known by its words, and followed through a slight change of them."""

    def __init__(self, stream: Stream[TextFile]) -> None:
        self.path, text = stream.state or ("", "")
        self.roadmap = parse(text)
        self.flips: list[Flip] = []
        self.moves: list[Event] = []
        """The edits that put it away, with no sweep."""
        self.past = defaultdict[str, Past](Past)
        self._was_live, self._outcome = False, ""
        for event in stream:
            self._feed(stream, event)

    def ever_deferred(self, step: Step) -> bool:
        return step.state == "deferred" or self.past[step.title].was_deferred

    def irregular(self) -> list[Step]:
        """The steps that were closed in an editor, where that takes a passing run or a person."""
        return [
            step
            for step in self.roadmap.steps
            if (flip := self.past[step.title].latest) and flip.after == step.state
            if (step.state == "done" and flip.by_hand and step.checks)
            or (step.state == "cancelled" and flip.was_deferred and not self.past[step.title].is_dropped)
        ]

    def lost(self) -> list[str]:
        """The deferred steps that left the file unfinished."""
        present = {step.title for step in self.roadmap.steps}
        return [
            title
            for title, past in self.past.items()
            if title not in present and past.was_deferred and past.latest and past.latest.after == "deleted"
        ]

    def is_stranded(self) -> bool:
        """It was put away by hand, or merged with its own sweep, and so holds work that no sweep has seen."""
        bare = [each for each in self.roadmap.having("deferred") if "deferred-resolution" not in each.notes]
        is_owing = bare or self.lost() or (self.roadmap.having("open") and self._outcome != "superseded")
        return bool(is_owing) and self._was_live and is_put_away(self.path)

    def _feed(self, stream: Stream[TextFile], event: Event) -> None:
        payload, before, after = stream.subject.payload(event), stream.at(event.parents), stream.at((event.id,))
        if isinstance(payload, StepChanged):
            self._flip(event, payload.title, payload.STATE, by_hand=False)
        elif isinstance(payload, OutcomeRecorded):
            self._outcome = payload.outcome
        elif after and before != after:
            self._was_live |= not is_put_away(after.path)
            if before and event.type == TEXT_EVENTS["roadmap"].edited.TYPE:
                self.moves += [event] * (is_put_away(after.path) and not is_put_away(before.path))
                self._edit(event, parse(before.text), parse(after.text))
            elif before:  # a sweep can change the links in a step
                self._follow(parse(before.text), parse(after.text))
            for step in parse(after.text).steps:
                self.past[step.title].was_deferred |= step.state == "deferred" or CARRIED in step.notes
                self.past[step.title].blocked_by.update(step.blocked_by)

    def _edit(self, event: Event, before: Roadmap, after: Roadmap) -> None:
        reworded = self._follow(before, after)
        old = Counter((reworded.get(step.title, step.title), step.state) for step in before.steps)
        new = Counter((step.title, step.state) for step in after.steps)
        titles, kept = {title for title, _ in old}, {title for title, _ in new}
        checked = {(step.title, "done") for step in after.steps if step.checks}
        for title, state in new - old:
            if title in titles or (title, state) in checked:
                self._flip(event, title, state, by_hand=True)
        for title, state in (each for each in old if each[0] not in kept and each[1] != "done"):
            is_owed = self.past[title].was_deferred and not self.past[title].is_dropped
            # With no fewer steps than before, one that has gone may only have been rewritten.
            if is_owed or (state == "open" and new.total() < old.total()):
                self._flip(event, title, "deleted", by_hand=True)

    def _follow(self, before: Roadmap, after: Roadmap) -> dict[str, str]:
        """Hand the past of each reworded step to its new words."""
        old, new = ({step.title: None for step in each.steps} for each in (before, after))
        fresh, reworded = [title for title in new if title not in old], {}
        for title in (each for each in old if each not in new):
            near = fresh[:_NEARBY]
            longer = [each for each in near if title and each.startswith(title)]
            for match in longer[:1] or get_close_matches(title, near, 1):
                reworded[title], self.past[match] = match, self.past.pop(title, Past())
                fresh.remove(match)
        return reworded

    def _flip(self, event: Event, title: str, state: str, *, by_hand: bool) -> None:
        past = self.past[title]
        past.latest = Flip(event, title, state, by_hand, past.was_deferred)
        past.was_deferred |= state == "deferred"
        past.is_dropped = event.type == StepDropped.TYPE
        self.flips.append(past.latest)
