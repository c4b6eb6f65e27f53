"""Sharing a session's tokens out among the scopes and the phases that it worked on."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.event import Payload
from xledger.ledger.usage.events import Counted, Uncounted
from xledger.ledger.usage.replies import Reply
from xledger.ledger.usage.tokens import Tokens, total

Work = tuple[str | None, str]
"""A scope, if there is one, and a phase."""
NO_WORK: Work = (None, "other")

_TAKING = ("scope.activated", "scope.claimed", "scope.reopened")
_LEAVING = ("scope.completed", "scope.failed", "scope.cancelled")
_PLANNING = ("scope.created", "scope.promoted", "readiness.recorded", *_TAKING)


class Act(NamedTuple):
    """An event that the session recorded, on a scope or on its reviews."""

    at: str
    scope: str
    type: str


def count(
    host: str, replies: Sequence[Reply] | None, after: str, work_at: Callable[[str], Work], now: str
) -> list[Payload]:
    """The events for the replies since the time `after`, which were not counted when the session last ended."""
    if replies is None:
        return [Uncounted(host, *work_at(now))]
    shares: dict[tuple[Work, str], list[Tokens]] = defaultdict(list)
    for reply in (each for each in replies if each.at > after):
        shares[work_at(reply.at), reply.model].append(reply.tokens)
    return [Counted(host, *work, model, [*total(each)], replies[-1].at) for (work, model), each in shares.items()]


def work_at(at: str, acts: Sequence[Act], running: str | None) -> Work:
    """What a session was doing at a time, going by its acts, which are in order.

    It builds a scope from taking it until ending it. At other times it works towards its next act or, after the last,
    on the scope that is `running` for it.
    """
    held: dict[str, None] = {}
    for act in (each for each in acts if each.at <= at and each.type in (*_TAKING, *_LEAVING)):
        held.pop(act.scope, None)
        held |= {act.scope: None} if act.type in _TAKING else {}
    coming = next((each for each in acts if each.at > at), None)
    if coming and coming.type == "review.recorded" and coming.scope not in held:
        return coming.scope, "review"
    if held:
        return coming.scope if coming and coming.scope in held else next(reversed(held)), "build"
    if coming:
        return coming.scope, "plan" if coming.type in _PLANNING else "build"
    return (running, "build") if running else NO_WORK
