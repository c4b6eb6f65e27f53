"""Reading and adding to a scope's review stream, within a unit of work."""

from xledger.commands.services.scopes.facts import CurrentFacts
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.review.events import Review, stream_of
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Payload


def review_of(work: UnitOfWork, scope: Scope) -> Review:
    return CurrentFacts(work).review(scope) or Review()


def add_to_review(work: UnitOfWork, scope: Scope, *payloads: Payload) -> Review:
    """Record the events, and return the new state. None of the scope's own events is brought along for them."""
    work.with_team(name := stream_of(scope.first_name))
    with work.noting(scope.note):
        work.record(name, payloads)
    return review_of(work, scope)
