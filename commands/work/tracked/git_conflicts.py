"""Mending the files that git could not merge."""

import os
from itertools import chain

from xledger.commands.adapters import git_merge
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.git_merge import SHARED, THEIRS
from xledger.commands.work.changes import Changes
from xledger.commands.work.file_state import FileState
from xledger.commands.work.tracked import git_made, merges
from xledger.commands.work.tracked.briefs import Briefs
from xledger.commands.work.tracked.git_versions import versions
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.paths import place_at, places_of
from xledger.ledger.formats.three_way import leaves
from xledger.ledger.scope.file_state import Copy, Verdict, is_splice, nearest_point, unordered
from xledger.ledger.scope.late_work import all_names
from xledger.ledger.scope.renaming import before_departure
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Heads
from xledger.ledger.store.stream import Stream

_MARKERS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")


def streams(checkout: Checkout) -> set[str]:
    return {place.stream for path in git_merge.unmerged_paths(checkout) if (place := place_at(path))}


def mend(briefs: Briefs, name: str, *, unmerged: bool = False) -> None:
    """Have the merged events replace what git left, along with any edit that a side's own events do not explain.

    Call it before the brief's edits are recorded.
    """
    stream, broken = briefs.work.stream(name), briefs.comparison(name).unreadable
    if not (stream.events and (broken or unmerged) and all(_broken_by_git(briefs, name, state) for state in broken)):
        return
    if not broken and _is_mended(briefs, name):
        return
    checkout, held = briefs.work.checkout, stream.ancestry(briefs.base(name))
    left_by_git, ours = list(versions(checkout, name, git_merge.RESULT)), next(versions(checkout, name, "HEAD"), None)
    theirs = git_merge.their_commit(checkout) or THEIRS
    # The index lists no side for a file that a stash has moved, if git took that for a new one.
    moved = (each for each in left_by_git if theirs == THEIRS and not (ours and ours.place == each.place))
    sides = {"HEAD": ours, theirs: next(chain(versions(checkout, name, theirs), moved), None)}
    unexplained = [edit for side, copy in sides.items() if copy for edit in _edits(briefs, name, held, side, copy)]
    briefs.set_aside(name, quiet=True)
    texts = {exact_json.normal(copy.brief.text) for copy in (*sides.values(), *left_by_git) if copy}
    briefs.discount(name, texts, unexplained)
    kept = " What git left is kept in .deft/kept/." * bool(broken)
    briefs.work.notes.append(f"Mended git's conflict in {name}. Stage the result with git add.{kept}")


def mend_log(work: Changes, path: str) -> None:
    """Keep both sides' lines. A log is only added to, and each line starts with its time, so sorting merges them."""
    content = work.checkout.read(path) if os.path.isfile(work.checkout.full(path)) else None
    lines = (content or b"").splitlines(keepends=True)
    if any(line.startswith(_MARKERS) for line in lines):
        work.write(path, b"".join(sorted({line for line in lines if not line.startswith(_MARKERS)})), content)


def _broken_by_git(briefs: Briefs, name: str, state: FileState) -> bool:
    """Whether git made the file unreadable: by its markers, or by keeping twice a key that both sides added."""
    if (cause := state.detail or "").endswith(exact_json.REPEATED_KEY):
        checkout = briefs.work.checkout
        content = checkout.read(state.path) or b""
        return is_splice(briefs.work.stream(name), exact_json.decode(content)) or _is_new_in_merge(
            checkout, name, state.path, content
        )
    return exact_json.CONFLICT_MARKERS in cause


def _is_new_in_merge(checkout: Checkout, name: str, path: str, content: bytes) -> bool:
    """Whether the merge that is under way made the file. Git can take two briefs that are alike for one."""
    theirs, paths = git_merge.their_commit(checkout), [place.path for place in places_of(name)]
    if theirs is None or not git_merge.is_as_git_left_it(checkout, path):
        return False
    return all(each != content for side in ("HEAD", theirs) for _, each in git_merge.files_at(checkout, side, paths))


def _is_mended(briefs: Briefs, name: str) -> bool:
    """Whether an earlier command has done this already. Any change to the file since then is a person's."""
    found = briefs.comparison(name)
    is_in_place = found.at_base is not None and [each.copy.place for each in found.verdicts] == [found.at_base.place]
    return is_in_place and briefs.work.project.cache.get(f"merged:{name}") == list(found.base)


def _edits(briefs: Briefs, name: str, held: set[str], side: str, copy: Copy) -> list[Verdict]:
    """The edit, if any, by which a side's file differs from that side's events."""
    if side == "HEAD" and git_made.is_gits(briefs, name, copy.place.path, side):  # an earlier pick of this rebase
        return []
    project, stream = briefs.work.project, briefs.work.stream(name)
    own = set() if side == THEIRS else merges.events_at(project, stream, side)
    if own:
        base = stream.heads_of(own)
    else:  # a stash, a revert, or a project without event files: only the text says how far the side had got
        added = held - merges.events_at(project, stream, "HEAD")
        points = [point for point in stream.points() if held.issuperset(point)][::-1]
        if start := next(versions(project.checkout, name, SHARED), None):
            base = _base_of_stash(stream, points, nearest_point(stream, points, start), added, copy)
        else:
            base = nearest_point(stream, [*points, *(stream.heads_of([*point, *added]) for point in points)], copy)
    verdicts = merges.judge_merged(project, stream, base, [copy], "HEAD" if side == THEIRS else side)
    edits = (each for each in verdicts if each.payload)
    if side == THEIRS:
        edits = (each for each in edits if not _repeats_other_name(briefs, name, each))
    return [each._replace(parents=stream.heads_of(stream.ancestry(each.parents) & held)) for each in edits]


def _repeats_other_name(briefs: Briefs, name: str, edit: Verdict) -> bool:
    """Whether the edit is only what has happened under the scope's other name, which git has merged into the stash."""
    start = briefs.work.stream(name).at(edit.parents)
    if start is None:
        return False
    before, after = unordered(start.brief), unordered(edit.copy.brief)
    for other in (briefs.work.stream(each) for each in all_names(name, briefs.work.stream) if each != name):
        if other.state and (left := before_departure(other)) and left.state:
            then, now = unordered(left.state.brief), unordered(other.state.brief)
            if after - before <= now and before - after <= then - now:
                return True
    return False


def _base_of_stash(stream: Stream[Scope], points: list[Heads], start: Heads, added: set[str], copy: Copy) -> Heads:
    """Where it started, with the events that it adds, or that a verb has since brought back and that its text shows."""

    def values(point: Heads) -> set[object]:
        scope = stream.at(point)
        return set(leaves(scope.brief.data)) if scope else set()

    shown = values(start).union(leaves(copy.brief.data))
    later = [point for point in points if stream.ancestry(point).issuperset(start) and values(point) <= shown]
    return nearest_point(stream, [stream.heads_of([*point, *added]) for point in (start, *later)], copy)
