"""Which of two scopes that had one name a review, a run or a comment is about."""

from collections.abc import Sequence
from typing import Any

from xledger.ledger.review.events import CommandRan
from xledger.ledger.scope.criteria import criteria, meaning
from xledger.ledger.scope.same_name import own_part
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import notes
from xledger.ledger.store.event import DISOWNED, REDACTED, Event
from xledger.ledger.store.stream import Stream


def about_others(beside: Stream[Any], shared: Stream[Scope], scope: Scope, others: Sequence[Scope]) -> set[str]:
    """The events of a review or comment stream that are about one of the `others`, and not about this scope.

    An event notes its scope. One from an earlier release does not, and is known by the plan that it judged.
    If that does not decide it either, it counts for all.
    """
    own = _signs_of(own_part(shared, scope))
    theirs = {sign for other in others for sign in _signs_of(own_part(shared, other))}
    found = set()
    for event in (each for each in beside if each.type not in (DISOWNED, REDACTED)):
        telling = next((sign for sign in _signs_in(beside, event) if (sign in own) != (sign in theirs)), None)
        if telling in theirs:
            found.add(event.id)
    return found


def _signs_of(stream: Stream[Scope]) -> set[object]:
    found = set[object]()
    for then in {each.revision: each for event in stream if (each := stream.at((event.id,)))}.values():
        found.update(then.creation.marks if then.creation else ())
        found.update([meaning(then.brief), *((each.key, each.terms) for each in criteria(then.brief))])
    return found


def _signs_in(stream: Stream[Any], event: Event) -> list[object]:
    """The surest first."""
    payload = stream.as_folded(event)
    items = payload.items if isinstance(payload, CommandRan) else ()
    return [(event.authority or {}).get(notes.SCOPE), getattr(payload, "plan", None), *map(tuple, items)]
