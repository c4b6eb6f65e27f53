"""A review shares the standing of the work that it judged.

Otherwise removing a reviewer's worktree, or shelving, would put a failed review out of the gate's sight.
"""

from collections.abc import Collection, Mapping

from xledger.commands.work.project import Project
from xledger.ledger.store import log, origins
from xledger.projections.read import scopes


def of_abandoned_work(project: Project, name: str, ids: set[str], shelved: Mapping[str, Collection[str]]) -> set[str]:
    """Those of a review stream's events that can be shelved, given the scopes' events that are."""
    first_name = name.removeprefix("review/")
    streams = name, first_name, scopes.now_named(project.db, first_name)
    key, cached = [log.last_position(project.db, each) for each in streams], project.cache.get(f"judged:{name}")
    if not cached or cached[0] != key:
        project.cache.set(f"judged:{name}", cached := [key, _judged(project, name)])
    judged: dict[str, list[tuple[str, str]] | None] = cached[1]
    gone = {e for e, work in judged.items() if work is None or any(id in shelved.get(s, ()) for s, id in work)}
    if rest := ids - gone:  # a review that was only read from a file is nobody's here
        gone |= {each for each, found in origins.of_events(project.db, rest).items() if origins.is_only_read(found)}
    return ids & gone


def _judged(project: Project, name: str) -> dict[str, list[tuple[str, str]] | None]:
    """For each review event, the work that it goes with: the scope's last move before it, and its branch's moves.

    None for a run that passed. It goes with its own branch, as its evidence does, since hiding it opens no gate.
    """
    from xledger.ledger.review.events import CommandRan
    from xledger.ledger.scope.endings import moves
    from xledger.ledger.scope.late_work import all_names

    reviews = project.whole_stream(name)
    names = all_names(name.removeprefix("review/"), project.whole_stream)
    made = sorted((each for name in names for each in moves(project.whole_stream(name))), key=lambda each: each.at)
    noted = origins.of_events(project.db, [*reviews.events, *(each.id for each in made)])
    branches = {id: {each for each in found if each.via == origins.VERB} for id, found in noted.items()}
    found: dict[str, list[tuple[str, str]] | None] = {}
    for review in reviews:
        last = [each for each in made if each.at <= review.at][-1:]
        beside = [each for each in made if branches.get(each.id, set()) & branches.get(review.id, set())]
        is_pass = isinstance(ran := reviews.subject.payload(review), CommandRan) and ran.passed
        found[review.id] = None if is_pass else [(each.stream, each.id) for each in last + beside]
    return found
