"""A review shares the standing of the work that it judged.

Otherwise removing a reviewer's worktree, or shelving, would put a failed review out of the gate's sight. And a worktree
that a reviewer left behind would carry the review of discarded work into the next attempt.
"""

from collections.abc import Collection, Iterator, Mapping

from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store import log, notes, origins
from xledger.projections.read import scopes

_Ids = Mapping[str, Collection[str]]
_Moves = list[tuple[str, str]]
"""The stream and the id of each."""


class _Judged(NamedTuple):
    """What a review or a run belongs with."""

    work: _Moves | None
    """The scope's last move before the review, and the moves of the review's own branch. A run that passed has none.
    It goes with its own branch, as its evidence does, since hiding it opens no gate."""
    start: _Moves
    """The activation that started that work."""
    completions: _Moves
    """Those that relied on it."""


def to_shelve(project: Project, loose: Mapping[str, set[str]], shelved: _Ids) -> Iterator[tuple[str, set[str]]]:
    """By review stream, the events to hide. `loose` has those that no live work holds, `shelved` the scopes' own."""
    of_shelved = (f"review/{each}" for each in (*shelved, *scopes.former_names(project.db, shelved)))
    for name in sorted({*loose, *(each for each in of_shelved if log.has_stream(project.db, each))}):
        gone = of_abandoned_work(project, name, loose.get(name, set()), shelved)
        judged = _judged(project, name)
        if held := {id for id, each in judged.items() if _any_shelved(each.start, shelved)} - gone:
            gone |= held & checkout_events.lacking(project, name).keys()
        gone -= {id for id, each in judged.items() if _any_live(each.completions, shelved)}
        if gone:
            yield name, gone


def of_abandoned_work(project: Project, name: str, ids: set[str], shelved: _Ids) -> set[str]:
    """Those of a review stream's events that can be shelved, given the scopes' events that are."""
    gone = {id for id, each in _judged(project, name).items() if each.work is None or _any_shelved(each.work, shelved)}
    if rest := ids - gone:  # a review that was only read from a file is nobody's here
        gone |= {each for each, found in origins.of_events(project.db, rest).items() if origins.is_only_read(found)}
    return ids & gone


def _any_shelved(moves: _Moves, shelved: _Ids) -> bool:
    return any(id in shelved.get(stream, ()) for stream, id in moves)


def _any_live(moves: _Moves, shelved: _Ids) -> bool:
    return any(id not in shelved.get(stream, ()) for stream, id in moves)


def _judged(project: Project, name: str) -> dict[str, _Judged]:
    first_name = name.removeprefix("review/")
    streams = name, first_name, scopes.now_named(project.db, first_name)
    key, cached = [log.last_position(project.db, each) for each in streams], project.cache.get(f"judged:{name}")
    if not cached or cached[0] != key:
        project.cache.set(f"judged:{name}", cached := [key, _find_judged(project, name)])
    return {id: _Judged(*each) for id, each in cached[1].items()}


def _find_judged(project: Project, name: str) -> dict[str, tuple[_Moves | None, _Moves, _Moves]]:
    from xledger.ledger.review.events import CommandRan
    from xledger.ledger.scope.endings import moves
    from xledger.ledger.scope.events import Activated, Completed
    from xledger.ledger.scope.late_work import all_names

    reviews = project.whole_stream(name)
    names = all_names(name.removeprefix("review/"), project.whole_stream)
    made = sorted((each for name in names for each in moves(project.whole_stream(name))), key=lambda each: each.at)
    noted = origins.of_events(project.db, [*reviews.events, *(each.id for each in made)])
    branches = {id: {each for each in found if each.via == origins.VERB} for id, found in noted.items()}
    completed = (each for each in made if each.type == Completed.TYPE)
    relied_on = {(each.stream, each.id): (each.authority or {}).get(notes.REVIEWS, "").split() for each in completed}
    found: dict[str, tuple[_Moves | None, _Moves, _Moves]] = {}
    for review in reviews:
        before = [each for each in made if each.at <= review.at]
        beside = [each for each in made if branches.get(each.id, set()) & branches.get(review.id, set())]
        start = [(each.stream, each.id) for each in before if each.type == Activated.TYPE][-1:]
        is_pass = isinstance(ran := reviews.subject.payload(review), CommandRan) and ran.passed
        relying = [completion for completion, ids in relied_on.items() if review.id in ids]
        work = [(e.stream, e.id) for e in before[-1:] + beside]
        found[review.id] = (None, [], relying) if is_pass else (work, start, relying)
    return found
