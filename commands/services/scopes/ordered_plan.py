"""Whether a scope is the work that the ordered plan is at."""

from contextlib import suppress
from typing import cast

from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger import plan_sequence
from xledger.ledger.errors import LedgerError
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import origins
from xledger.ledger.scope.state import Scope
from xledger.projections.read.relations import Relations


def offered_instead(work: UnitOfWork, plan: Object, scope: Scope) -> str | None:
    """None if the scope is the current entry's, or is its parent, its child or something that it waits for."""
    if plan["exhausted"]:
        return "its end"
    entry = plan_sequence.current(cast(plan_sequence.OrderedPlan, plan))
    if plan_sequence.issue_of(entry) in [each.number for each in origins(scope.brief)]:
        return None
    with suppress(LedgerError):
        relations, name = Relations(work.db), resolve(work.project, entry["id"])
        family = (each for kind in ("parent", "child") for each in relations.all_of(name, kind))
        if scope.name in (name, *family, *(each.name for each in relations.blockers(name))):
            return None
    return entry["id"]
