"""Whether a scope is the work that the ordered plan is at."""

from contextlib import suppress

from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger import plan_sequence
from xledger.ledger.errors import LedgerError
from xledger.ledger.formats.issues import origins
from xledger.ledger.scope.state import Scope
from xledger.projections.read.relations import Relations


def offered_instead(work: UnitOfWork, state: plan_sequence.State, scope: Scope) -> str | None:
    """None if the scope is the current entry's, or is its parent, its child or something that it waits for."""
    plan = plan_sequence.active(state)
    if plan is None or not plan_sequence.outranks_the_queue(plan):
        return None
    if plan["exhausted"]:
        return "its end"
    entry = plan_sequence.current(plan)
    if plan_sequence.issue_of(entry) in [each.number for each in origins(scope.brief)]:
        return None
    with suppress(LedgerError):
        relations, name = Relations(work.db), resolve(work.project, entry["id"])
        family = (each for kind in ("parent", "child") for each in relations.all_of(name, kind))
        if scope.name in (name, *family, *(each.name for each in relations.blockers(name))):
            return None
    return entry["id"]
