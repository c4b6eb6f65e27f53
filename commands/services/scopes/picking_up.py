"""The comments for whoever takes a scope up. Most scopes have none, and then none of their code is loaded."""

from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.scope.events import Requeued
from xledger.ledger.scope.state import Scope


def comments_for(work: UnitOfWork, scope: Scope, as_of: str | None = None) -> list[Object]:
    events = (event for name in (*scope.former_names, scope.name) for event in work.stream(name).events.values())
    if not (work.has_events(f"comment/{scope.first_name}") or any(each.type == Requeued.TYPE for each in events)):
        return []
    from xledger.commands.services.scopes.comments import comments_on

    return comments_on(work.project, scope, as_of)
