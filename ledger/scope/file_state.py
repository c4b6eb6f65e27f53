"""Comparing a brief's file with its history, to tell whether it is current, out of date, new, edited or moved.

A point in a stream is a set of events, given by its heads. A base is the point that a checkout has reached.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import combinations

from xledger.ledger.digest import digest
from xledger.ledger.formats.exact_json import normal
from xledger.ledger.formats.paths import FOLDER_OF, STATUSES, Place, progress
from xledger.ledger.formats.three_way import Path, leaves
from xledger.ledger.formats.xbrief import Brief, fingerprint
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import events
from xledger.ledger.scope.edits import edit
from xledger.ledger.scope.late_work import has_other_names
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Author, Event, Heads
from xledger.ledger.store.stream import Stream
from xledger.ledger.times import EARLIEST, EPOCH, exact, instant

Values = set[tuple[Path, object]]

_MOST_HEADS_COMBINED = 5


class Copy(NamedTuple):
    """One readable file of a scope."""

    place: Place
    brief: Brief

    @property
    def status(self) -> str:
        """The folder decides. The file only chooses among the statuses that its folder allows."""
        allowed = STATUSES.get(self.place.folder, ("",))
        return self.brief.status if self.brief.status in allowed else allowed[0]

    def authored(self, cls: type[events.Authored]) -> events.Authored:
        return cls(self.brief.text, self.place.directory, self.place.suffix, self.status)


class Verdict(NamedTuple):
    copy: Copy
    state: str
    """`clean`, `behind`, `new`, `edited` or `moved`."""
    payload: events.Authored | None = None
    """The event that would record the change, if there is one to record."""
    parents: Heads = ()


def judge(
    stream: Stream[Scope],
    base: Heads,
    copies: Sequence[Copy],
    *,
    adopting: bool = False,
    changed_since_merge: Callable[[Copy], bool] = lambda copy: False,
) -> list[Verdict]:
    """Judge a scope's files against `base`, the point in its stream that their checkout has reached.

    Where the base is a merge, some texts could be git's work or a person's. `changed_since_merge` tells which.
    """
    scope = stream.at(base)
    if scope is None:
        return [_judge_new(stream, base, copy, adopting=adopting) for copy in copies]
    has_file_in_place = any(copy.place == scope.place for copy in copies)
    verdicts = [
        Verdict(copy, "behind")
        if len(base) > 1
        and _could_be_left_by_git(stream, base, copy, len(copies) > 1)
        and not changed_since_merge(copy)
        else _judge_copy(stream, base, scope, copy, has_file_in_place=has_file_in_place)
        for copy in copies
    ]
    return (
        [_on_its_own_side(stream, base, each) for each in verdicts] if len(base) > 1 and len(copies) > 1 else verdicts
    )


def base_of(stream: Stream[Scope], held: Heads, copies: Sequence[Copy]) -> Heads:
    """The point that a checkout has reached: `held`, where its event files end, unless a brief shows a later point.

    If it has no event files, the base is the recorded version that is most like its brief. If the brief's timestamp
    is older than that version's, the base is the start of the stream.
    """
    if held == stream.heads:
        return held
    history, current, reached = _history(stream), stream.at(held), stream.ancestry(held)
    if current and any(_is_copy_of(stream, held, copy) for copy in copies):
        return held
    # A text that the brief has had here says nothing of other branches, even if it has had that text there too.
    is_known = any(reached.issuperset(point) and _is_copy_of(stream, point, c) for point, _ in history for c in copies)
    for point, _ in [] if is_known else history:
        if any(_is_copy_of(stream, point, copy) for copy in copies):
            return stream.heads_of([*held, *point])
    if held or not (copies and history):
        return held
    brief = copies[-1].brief
    point, nearest = min(history, key=lambda each: _distance(brief, each[1].brief))
    return () if (brief.stamped_at() or EARLIEST) < (nearest.brief.stamped_at() or EARLIEST) else point


def succession(
    stream: Stream[Scope], base: Heads, copy: Copy, had_seen: Callable[[str, str, str], bool]
) -> Verdict | None:
    """Let the file's version win over the other sides of a merge, if its author had seen them all.

    Clones that record the same hand edits at different commits seem to have made rival edits, although one version
    simply followed the other. The events cannot say so. `had_seen(event, rival, text)` asks git whether the rival's
    text was in the history of the commit that added that event.
    """
    merged = stream.at(base)
    shown = next((head for head in base if _is_copy_of(stream, (head,), copy)), None)
    if not (merged and shown) or (merged.brief.means(copy.brief) and not merged.conflicts):
        return None
    own_past = {text for each in stream.ancestry([shown]) for text in _texts(stream, (each,))}
    for rival in (head for head in base if head != shown):
        own_work = (stream.events[each] for each in stream.ancestry([shown]) - stream.ancestry([rival]))
        if not any(_is_hand_edit(stream, each) for each in own_work):
            return None
        written = stream.subject.payload(stream.events[rival])
        if not isinstance(written, events.Authored) or normal(written.text) in own_past:
            return None
        if not had_seen(shown, rival, written.text):
            return None
    from xledger.ledger.scope.conflicts import settling

    side = stream.at((shown,))
    assert side is not None
    winner = merged._replace(place=side.place, brief=side.brief) if merged.status == side.status else side
    return Verdict(copy, "edited", settling(winner, shown, "git has it as the later version"), base)


def _is_hand_edit(stream: Stream[Scope], event: Event) -> bool:
    payload = stream.subject.payload(event)
    return isinstance(payload, events.Authored) and not events.is_link_update(payload)


def is_redacted(stream: Stream[Scope], scope: Scope | None) -> bool:
    """Whether this version's text has been blanked. Anyone can type that title, so the stream must show it too."""
    return bool(stream.redactions) and scope is not None and scope.brief.title == events.BLANK


def builds_on_redacted(stream: Stream[Scope], verdict: Verdict) -> bool:
    """Whether the file is an edit of a version that has been redacted.

    Such an edit has no base to be merged from, and recording it would bring the secret back.
    """
    return bool(stream.redactions and verdict.payload) and is_redacted(stream, stream.at(verdict.parents))


def nearest_point(stream: Stream[Scope], points: Sequence[Heads], copy: Copy) -> Heads:
    """Of these points, the one at which the brief was most like the file."""
    states = [(point, state) for point in points if (state := stream.at(point))]
    nearest = min(states, key=lambda e: (e[1].status != copy.status, _distance(copy.brief, e[1].brief)), default=None)
    return nearest[0] if nearest else ()


def has_merged(stream: Stream[Scope]) -> bool:
    """A renamed scope's merges can be in the stream of its other name."""
    return any(len(point) > 1 for point in stream.points()) or has_other_names(stream)


def is_splice(stream: Stream[Scope], text: str) -> bool:
    """Whether git could have made the text by merging: the stream has a merge, and the brief has had every line."""
    known = "\n".join(each for point, _ in _history(stream) for each in _texts(stream, point))
    return has_merged(stream) and _lines(text) <= _lines(known)


def has_nothing_new(stream: Stream[Scope], base: Heads, copy: Copy) -> bool:
    """Whether the file only has an item twice or, if the scope has left, is a mix of the versions that it had.

    Git doubles an item if both sides of a merge hold the edit that added it. A person can do either too.
    """
    values = unordered(copy.brief)
    if (scope := stream.at(base)) is None:
        return bool(base) and values <= {value for _, known in _history(stream) for value in unordered(known.brief)}
    is_longer = len([*leaves(copy.brief.data)]) > len([*leaves(scope.brief.data)])
    return copy.place == scope.place and is_longer and values == unordered(scope.brief)


def fingerprints(stream: Stream[Scope]) -> set[str]:
    """The fingerprint of every text that the brief has had."""
    return {fingerprint(text) for point, _ in _history(stream) for text in _texts(stream, point)}


def adopter(copy: Copy) -> Author:
    """The author of an adoption. Its time comes from the brief and it has no actor, so all clones make one event."""
    at = copy.brief.stamped_at() or copy.brief.created_at() or instant(copy.place.stream[:10]) or EPOCH
    return Author(exact(at), None, None, digest(f"{copy.place.path}\n{copy.brief.text}".encode())[:32])


def _first_event(copy: Copy, cls: type[events.Authored]) -> events.Authored:
    return copy.authored(cls if copy.place.folder else events.DocumentAdopted)


def _judge_new(stream: Stream[Scope], base: Heads, copy: Copy, *, adopting: bool) -> Verdict:
    """Judge a file where the checkout has no scope: there never was one, or it has been removed or renamed."""
    if not any(stream.events[head].type in (events.Dropped.TYPE, events.NameRetired.TYPE) for head in base):
        return Verdict(copy, "new", _first_event(copy, events.Adopted if adopting or stream.events else events.Found))
    if any(_is_copy_of(stream, point, copy) for point, _ in _history(stream)):
        return Verdict(copy, "behind")
    return Verdict(copy, "new", _first_event(copy, events.Found), base)


def _could_be_left_by_git(stream: Stream[Scope], base: Heads, copy: Copy, has_twin: bool) -> bool:
    """Whether the file is not the merged brief, but one side's, or a mix that git's merge by lines can make."""
    scope = stream.at(base)
    assert scope is not None
    if copy.place == scope.place and copy.brief.means(scope.brief):
        return False
    reached = stream.ancestry(base)
    points = [point for point, _ in _history(stream) if reached.issuperset(point)]
    if len(base) <= _MOST_HEADS_COMBINED:  # an earlier merge of only some of the sides left no event
        points += [some for count in range(2, len(base)) for some in combinations(base, count)]
    if any(_is_copy_of(stream, point, copy) for point in points):
        return True
    states = [known for point in points if (known := stream.at(point))]
    earlier = {value for known in states for value in unordered(known.brief)}
    if copy.place == scope.place and _is_mix(copy, scope, earlier):
        return True
    # If git fails to see that one side moved the brief, it keeps the other's file, which can be a mix too.
    # A file that is alone and has a later stamp than it had in that place was moved there by hand.
    in_its_place = [known for known in states if known.place == copy.place]
    if not has_twin:
        is_elsewhere = copy.place != scope.place
        in_its_place = [e for e in in_its_place if is_elsewhere and _updated_at(copy.brief) <= _updated_at(e.brief)]
    return _status_fits_folder(copy) and any(_is_mix(copy, known, earlier) for known in in_its_place)


def _on_its_own_side(stream: Stream[Scope], base: Heads, verdict: Verdict) -> Verdict:
    """Where git has kept both sides' files, an edit in one never saw the other side, and so must not replace it."""
    if verdict.state != "edited" or verdict.parents != base:
        return verdict
    return verdict._replace(parents=nearest_point(stream, [base, *((head,) for head in base)], verdict.copy))


def _is_mix(copy: Copy, known: Scope, earlier: Values) -> bool:
    """Whether the file is that version, but for `earlier` values that are added to it or stand in place of its own.

    Both sides can hold events that git's merge base lacks. Git then keeps a value that one side has since replaced.
    """
    ours, theirs = unordered(copy.brief), unordered(known.brief)
    lacked, added = (Counter(path for path, _ in values) for values in (theirs - ours, ours - theirs))
    return ours - theirs <= earlier and lacked <= added


def _judge_copy(stream: Stream[Scope], base: Heads, scope: Scope, copy: Copy, *, has_file_in_place: bool) -> Verdict:
    if copy.place == scope.place and copy.brief.means(scope.brief):
        return Verdict(copy, "clean" if base == stream.heads else "behind")
    if any(fingerprint(copy.brief.text) in each.fingerprints for each in stream.redactions.values()):
        return Verdict(copy, "behind")
    reached = stream.ancestry(base)
    history = [(point, known) for point, known in _history(stream) if reached.issuperset(point)]
    for point, known in history:
        # An earlier text is usually an old copy. If only its wording differs, someone has changed the wording back.
        outdated = (known.status, known.place) != (scope.status, scope.place) or known.revision == scope.revision
        if outdated and _is_copy_of(stream, point, copy):
            return Verdict(copy, "behind")
    if copy.status == scope.status or (copy.place.folder == scope.folder and not _status_fits_folder(copy)):
        if copy.place == scope.place or not has_file_in_place:
            return Verdict(copy, "edited", edit(copy.place, scope.status, copy.brief), base)
        return Verdict(copy, "new", _first_event(copy, events.Adopted))
    return _judge_other_status(history, base, scope, copy, duplicate=has_file_in_place and copy.place != scope.place)


def _judge_other_status(
    history: list[tuple[Heads, Scope]], base: Heads, scope: Scope, copy: Copy, *, duplicate: bool
) -> Verdict:
    """A file whose status differs from the ledger's is either an old copy that was edited, or was moved by hand."""
    left_behind = duplicate or _updated_at(copy.brief) < _updated_at(scope.brief)
    same_status = [(point, known) for point, known in history if known.status == copy.status]
    if same_status and _status_fits_folder(copy):
        point, nearest = min(same_status, key=lambda each: _distance(copy.brief, each[1].brief))
        margin = _distance(copy.brief, scope.brief) - _distance(copy.brief, nearest.brief)
        if left_behind or margin > 0 or (margin == 0 and _updated_at(nearest.brief) == _updated_at(copy.brief)):
            return Verdict(copy, "edited", edit(copy.place, copy.status, copy.brief), point)
    elif left_behind and _status_fits_folder(copy) and progress(copy.status) < progress(scope.status):
        return Verdict(copy, "new", _first_event(copy, events.Adopted))
    return Verdict(copy, "moved", copy.authored(events.Moved), base)


def _history(stream: Stream[Scope]) -> list[tuple[Heads, Scope]]:
    """Every state that the scope has had, newest first."""
    return [(point, state) for point in reversed(stream.points()) if (state := stream.at(point))]


def _is_copy_of(stream: Stream[Scope], point: Heads, copy: Copy) -> bool:
    known = stream.at(point)
    if known is None or known.place != copy.place:
        return False
    return normal(copy.brief.text) in _texts(stream, point) or copy.brief.means(known.brief)


def _texts(stream: Stream[Scope], point: Heads) -> list[str]:
    """The text at a point as the ledger writes it and, if its one event holds the whole brief, as that has it."""
    known = stream.at(point)
    payload = stream.subject.payload(stream.events[point[0]]) if len(point) == 1 else None
    written = [payload.text] if isinstance(payload, events.Authored) else []
    return [*map(normal, [known.brief.text, *written])] if known else []


def unordered(brief: Brief) -> Values:
    """The brief's values, without their positions in lists."""
    return {(tuple(step for step in path if not step.isdecimal()), value) for path, value in leaves(brief.data)}


def _lines(text: str) -> set[str]:
    return {line.removesuffix(",") for line in normal(text).split("\n")}


def _status_fits_folder(copy: Copy) -> bool:
    return FOLDER_OF.get(copy.brief.status) == copy.place.folder


def _updated_at(brief: Brief) -> datetime:
    return brief.updated or EARLIEST


def _distance(one: Brief, other: Brief) -> int:
    """How many values differ, apart from the status."""
    return sum(path != ("plan", "status") for path, _ in {*leaves(one.data)} ^ {*leaves(other.data)})
