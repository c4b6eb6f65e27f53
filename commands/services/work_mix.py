"""The mix of work, for the capacity report and for the order of the issue queue."""

from xledger.commands.adapters import clock
from xledger.commands.work.policy import policy
from xledger.commands.work.project import Project
from xledger.ledger.formats.paths import IN_PROGRESS
from xledger.ledger.project_checks import capacity
from xledger.ledger.project_checks.capacity import Mix, Piece
from xledger.ledger.times import exact, instant
from xledger.projections.read import cards
from xledger.projections.read.relations import Relations


def mix_of(project: Project, as_of: str | None = None) -> Mix | None:
    allocation, now = policy(project)["capacityAllocation"], instant(as_of) or clock.now()
    if not allocation["buckets"]:
        return None
    recent = cards.Filter(["completed"], changed_since=exact(capacity.window_start(allocation, now)))
    names = [each.name for wanted in (cards.Filter(IN_PROGRESS), recent) for each in cards.matching(project.db, wanted)]
    relations, scopes = Relations(project.db), filter(None, (project.stream(each).as_of(as_of).state for each in names))
    return capacity.mix((Piece(each, bool(relations.of(each.name, "child"))) for each in scopes), allocation, now)
