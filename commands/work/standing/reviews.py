"""A review shares the standing of the work that it judged.

Otherwise removing a reviewer's worktree, or shelving, would put a failed review out of the gate's sight. And a worktree
that a reviewer left behind would carry the review of discarded work into the next attempt.
"""

from collections.abc import Collection, Iterator, Mapping

from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.ledger.store import log, origins
from xledger.projections.read import scopes

_Ids = Mapping[str, Collection[str]]
_Moves = list[tuple[str, str]]
"""The stream and the id of each."""
_Judged = dict[str, tuple[_Moves | None, _Moves]]


def to_shelve(project: Project, loose: Mapping[str, set[str]], shelved: _Ids) -> Iterator[tuple[str, set[str]]]:
    """By review stream, the events to hide. `loose` has those that no live work holds, `shelved` the scopes' own."""
    of_shelved = (f"review/{each}" for each in (*shelved, *scopes.former_names(project.db, shelved)))
    for name in sorted({*loose, *(each for each in of_shelved if log.has_stream(project.db, each))}):
        gone = of_abandoned_work(project, name, loose.get(name, set()), shelved)
        if held := {e for e, (_, start) in _judged(project, name).items() if _any_shelved(start, shelved)} - gone:
            gone |= held & checkout_events.lacking(project, name).keys()
        if gone:
            yield name, gone


def of_abandoned_work(project: Project, name: str, ids: set[str], shelved: _Ids) -> set[str]:
    """Those of a review stream's events that can be shelved, given the scopes' events that are."""
    gone = {e for e, (work, _) in _judged(project, name).items() if work is None or _any_shelved(work, shelved)}
    if rest := ids - gone:  # a review that was only read from a file is nobody's here
        gone |= {each for each, found in origins.of_events(project.db, rest).items() if origins.is_only_read(found)}
    return ids & gone


def _any_shelved(moves: _Moves, shelved: _Ids) -> bool:
    return any(id in shelved.get(stream, ()) for stream, id in moves)


def _judged(project: Project, name: str) -> _Judged:
    first_name = name.removeprefix("review/")
    streams = name, first_name, scopes.now_named(project.db, first_name)
    key, cached = [log.last_position(project.db, each) for each in streams], project.cache.get(f"judged-in:{name}")
    if not cached or cached[0] != key:
        project.cache.set(f"judged-in:{name}", cached := [key, _find_judged(project, name)])
    found: _Judged = cached[1]
    return found


def _find_judged(project: Project, name: str) -> _Judged:
    """For each review event, the work that it goes with, and the activation that started that work.

    The work is the scope's last move before the review, and the moves of the review's own branch. A run that passed
    has none. It goes with its own branch, as its evidence does, since hiding it opens no gate.
    """
    from xledger.ledger.review.events import CommandRan
    from xledger.ledger.scope.endings import moves
    from xledger.ledger.scope.events import Activated
    from xledger.ledger.scope.late_work import all_names

    reviews = project.whole_stream(name)
    names = all_names(name.removeprefix("review/"), project.whole_stream)
    made = sorted((each for name in names for each in moves(project.whole_stream(name))), key=lambda each: each.at)
    noted = origins.of_events(project.db, [*reviews.events, *(each.id for each in made)])
    branches = {id: {each for each in found if each.via == origins.VERB} for id, found in noted.items()}
    found: _Judged = {}
    for review in reviews:
        before = [each for each in made if each.at <= review.at]
        beside = [each for each in made if branches.get(each.id, set()) & branches.get(review.id, set())]
        start = [(each.stream, each.id) for each in before if each.type == Activated.TYPE][-1:]
        is_pass = isinstance(ran := reviews.subject.payload(review), CommandRan) and ran.passed
        found[review.id] = (None, []) if is_pass else ([(e.stream, e.id) for e in before[-1:] + beside], start)
    return found
