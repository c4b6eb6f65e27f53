"""What a roadmap's history says of its steps, which the file alone cannot."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ledger.formats.roadmap import BOX, STATES, Roadmap, Step, lines_of, title_of
from ledger.roadmap.events import StepChanged, StepDropped
from ledger.sheet import WAYS, Sheet
from ledger.store.event import Event
from ledger.store.stream import Stream

CARRIED = "carried-from"


class Flip(NamedTuple):
    event: Event
    title: str
    after: str
    """A state, or `deleted`."""
    by_hand: bool
    was_deferred: bool
    """At any time before, here or in the roadmap that it was carried from."""


def flips(stream: Stream[Sheet]) -> list[Flip]:
    """Every change to a box, by a verb or in an editor. A step is known by its words."""
    found, deferred = [], set[str]()
    for event in stream:
        what, before, after = stream.subject.payload(event), stream.at(event.parents), stream.at((event.id,))
        if isinstance(what, StepChanged):
            found.append(Flip(event, what.title, what.STATE, False, what.title in deferred))
            deferred.update([what.title] * (what.STATE == "deferred"))
        elif after and before != after:
            if before and event.type == WAYS["roadmap"].edited.TYPE:
                found += [Flip(event, title, state, True, title in deferred) for title, state in _edits(before, after)]
            deferred.update(title_of(line) for line, state in _boxes(after) if state == "deferred" or CARRIED in line)
    return found


def ever_deferred(stream: Stream[Sheet], step: Step) -> bool:
    is_on_record = any(
        each.title == step.title and (each.was_deferred or each.after == "deferred") for each in flips(stream)
    )
    return step.state == "deferred" or CARRIED in step.notes or is_on_record


def irregular(stream: Stream[Sheet], roadmap: Roadmap) -> list[Step]:
    """The steps that were closed in an editor, where that takes a passing run or a person."""
    latest = {each.title: each for each in flips(stream)}
    return [
        step
        for step in roadmap.steps
        if (flip := latest.get(step.title)) and flip.after == step.state
        if (step.state == "done" and flip.by_hand and step.verify)
        or (step.state == "cancelled" and flip.was_deferred and flip.event.type != StepDropped.TYPE)
    ]


def _boxes(sheet: Sheet) -> Iterator[tuple[str, str]]:
    return ((line, STATES[box[1]]) for line in lines_of(sheet.text) if (box := BOX.match(line)))


def _edits(before: Sheet, after: Sheet) -> Iterator[tuple[str, str]]:
    old, new = (Counter((title_of(line), state) for line, state in _boxes(each)) for each in (before, after))
    titles, kept = {title for title, _ in old}, {title for title, _ in new}
    yield from ((title, state) for title, state in new - old if title in titles)
    if new.total() < old.total():  # otherwise a step that has gone may only have been reworded
        yield from ((title, "deleted") for title, state in old if title not in kept and state in ("open", "deferred"))
