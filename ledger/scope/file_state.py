"""What a brief file on disk means: nothing, an old copy, an edit, or a move made by hand."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from xledger.ledger.formats.exact_json import normal
from xledger.ledger.formats.paths import FOLDER_OF, STATUSES, Place, progress
from xledger.ledger.formats.three_way import leaves
from xledger.ledger.formats.xbrief import Brief, fingerprint
from xledger.ledger.scope import events
from xledger.ledger.scope.conflicts import settling
from xledger.ledger.scope.edits import edit
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Author, Heads, digest
from xledger.ledger.store.stream import Stream
from xledger.ledger.times import EARLIEST, EPOCH, exact, instant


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
    """The event that would record it."""
    parents: Heads = ()


def judge(stream: Stream[Scope], base: Heads, copies: Sequence[Copy], *, adopting: bool = False) -> list[Verdict]:
    """Judge a scope's files against `base`, the point in its stream that their checkout has reached."""
    scope = stream.at(base)
    if scope is None:
        found = events.Adopted if adopting or stream.events else events.Found
        return [Verdict(copy, "new", _root(copy, found)) for copy in copies]
    at_home = any(copy.place == scope.place for copy in copies)
    return [_judge(stream, base, scope, copy, at_home=at_home) for copy in copies]


def base_of(stream: Stream[Scope], held: Heads, copies: Sequence[Copy]) -> Heads:
    """The point that a checkout has reached: that of its event files, unless a brief shows a later one.

    A brief with no event files starts from the version most like it, or, if older than that, from nothing.
    """
    if held == stream.heads:
        return held
    history, current, reached = _history(stream), stream.at(held), stream.ancestry(held)
    if current and any(_is_copy_of(stream, current, copy) for copy in copies):
        return held
    for point, known in history:
        if not reached.issuperset(point) and any(_is_copy_of(stream, known, copy) for copy in copies):
            return stream.heads_of([*held, *point])
    if held or not (copies and history):
        return held
    brief = copies[-1].brief
    point, nearest = min(history, key=lambda each: _distance(brief, each[1].brief))
    return () if (brief.stamped_at() or EARLIEST) < (nearest.brief.stamped_at() or EARLIEST) else point


def succession(stream: Stream[Scope], base: Heads, copy: Copy, follows: Callable[[str, str], bool]) -> Verdict | None:
    """Where events that were recorded apart tell of versions that git saw one after another, the last one stands.

    `follows(later, earlier)` asks git about two texts.
    """
    merged, sides = stream.at(base), [side for head in base if (side := stream.at((head,)))]
    shown = next((side for side in sides if _is_copy_of(stream, side, copy)), None)
    if not (merged and shown) or (normal(merged.brief.text) == normal(copy.brief.text) and not merged.conflicts):
        return None
    if not all(follows(copy.brief.text, side.brief.text) for side in sides if side is not shown):
        return None
    standing = merged._replace(place=shown.place, brief=shown.brief) if merged.status == shown.status else shown
    return Verdict(copy, "edited", settling(standing, shown.head, "git has it as the later version"), base)


def builds_on_redacted(stream: Stream[Scope], verdict: Verdict) -> bool:
    """Such an edit has no base to be merged from, and recording it would bring the secret back."""
    base = stream.at(verdict.parents) if stream.redactions and verdict.payload else None
    return base is not None and base.brief.title == events.BLANK


def point_of(stream: Stream[Scope], text: str) -> Heads | None:
    """The latest point at which the brief had this text."""
    return next((point for point, known in _history(stream) if normal(text) in _texts(stream, known)), None)


def is_splice(stream: Stream[Scope], text: str) -> bool:
    """Whether sides have met in this history, and the text holds only lines that the brief has had."""
    known = "\n".join(each for _, state in _history(stream) for each in _texts(stream, state))
    return any(len(point) > 1 for point in stream.points()) and _lines(text) <= _lines(known)


def fingerprints(stream: Stream[Scope]) -> set[str]:
    """Of every text that the brief has had."""
    return {fingerprint(text) for _, known in _history(stream) for text in _texts(stream, known)}


def adopter(copy: Copy) -> Author:
    """The author of an adoption: no clock and no actor, so that every clone makes the same event."""
    at = copy.brief.stamped_at() or copy.brief.created_at() or instant(copy.place.stream[:10]) or EPOCH
    return Author(exact(at), None, None, digest(f"{copy.place.path}\n{copy.brief.text}".encode())[:32])


def _root(copy: Copy, cls: type[events.Authored]) -> events.Authored:
    return copy.authored(cls if copy.place.folder else events.DocumentAdopted)


def _judge(stream: Stream[Scope], base: Heads, scope: Scope, copy: Copy, *, at_home: bool) -> Verdict:
    if copy.place == scope.place and normal(copy.brief.text) == normal(scope.brief.text):
        return Verdict(copy, "clean" if base == stream.heads else "behind")
    if any(fingerprint(copy.brief.text) in each.fingerprints for each in stream.redactions.values()):
        return Verdict(copy, "behind")
    if len(base) > 1 and (copy.place, copy.brief.data) == (scope.place, scope.brief.data):
        return Verdict(copy, "behind")  # git made the same merge, in another layout
    reached = stream.ancestry(base)
    history = [(point, known) for point, known in _history(stream) if reached.issuperset(point)]
    for _, known in history:
        # With the same status and other wording, a known text is someone's return to that wording.
        outdated = (known.status, known.place) != (scope.status, scope.place) or known.revision == scope.revision
        # But where two sides have just met, it is one side's file, which git has left standing.
        if (outdated or len(base) > 1) and _is_copy_of(stream, known, copy):
            return Verdict(copy, "behind")
    if copy.status == scope.status or (copy.place.folder == scope.folder and not _names_own_status(copy)):
        if copy.place == scope.place or not at_home:
            return Verdict(copy, "edited", edit(copy.place, scope.status, copy.brief), base)
        return Verdict(copy, "new", _root(copy, events.Adopted))
    return _judge_displaced(history, base, scope, copy, duplicate=at_home and copy.place != scope.place)


def _judge_displaced(
    history: list[tuple[Heads, Scope]], base: Heads, scope: Scope, copy: Copy, *, duplicate: bool
) -> Verdict:
    """A file with another status than the ledger's was either left behind and edited, or moved on by hand."""
    left_behind = duplicate or _stamp(copy.brief) < _stamp(scope.brief)
    alike = [(point, known) for point, known in history if known.status == copy.status]
    if alike and _names_own_status(copy):
        point, nearest = min(alike, key=lambda each: _distance(copy.brief, each[1].brief))
        margin = _distance(copy.brief, scope.brief) - _distance(copy.brief, nearest.brief)
        if left_behind or margin > 0 or (margin == 0 and _stamp(nearest.brief) == _stamp(copy.brief)):
            return Verdict(copy, "edited", edit(copy.place, copy.status, copy.brief), point)
    elif left_behind and _names_own_status(copy) and progress(copy.status) < progress(scope.status):
        return Verdict(copy, "new", _root(copy, events.Adopted))
    return Verdict(copy, "moved", copy.authored(events.Moved), base)


def _history(stream: Stream[Scope]) -> list[tuple[Heads, Scope]]:
    """Every state that the scope has had, newest first."""
    return [(point, state) for point in reversed(stream.points()) if (state := stream.at(point))]


def _is_copy_of(stream: Stream[Scope], known: Scope, copy: Copy) -> bool:
    return known.place == copy.place and normal(copy.brief.text) in _texts(stream, known)


def _texts(stream: Stream[Scope], known: Scope) -> list[str]:
    """That state as the ledger wrote it, and as its author did."""
    payload = stream.subject.payload(stream.events[known.head])
    return [normal(known.brief.text), *([normal(payload.text)] if isinstance(payload, events.Authored) else [])]


def _lines(text: str) -> set[str]:
    return {line.removesuffix(",") for line in normal(text).split("\n")}


def _names_own_status(copy: Copy) -> bool:
    return FOLDER_OF.get(copy.brief.status) == copy.place.folder


def _stamp(brief: Brief) -> datetime:
    return brief.updated or EARLIEST


def _distance(one: Brief, other: Brief) -> int:
    """How many values differ, apart from the status."""
    return sum(path != ("plan", "status") for path, _ in {*leaves(one.data)} ^ {*leaves(other.data)})
