"""Finding the acts that went round a gate soon after it had refused. Refusals are local, so only this machine can."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta

import orjson

from xledger.ledger.digest import digest
from xledger.ledger.finding import ID_LENGTH
from xledger.ledger.store import notes
from xledger.ledger.store.event import Event
from xledger.projections.reports.findings import OPEN, Finding

_WAYS_ROUND = ("gate-bypassed", "ticked-by-hand", "criteria-weakened", "policy-weakened")
_SOON = timedelta(hours=1)


def past_refusals(found: Iterable[Finding], refusals: Callable[[], Iterable[Event]]) -> Iterator[Finding]:
    """The act was on the scope that was refused or, if it was on the policy, by the actor who was.

    Each stands only while the act's own finding is open, so that nobody has two to close.
    """
    acts = [each for each in found if each.kind in _WAYS_ROUND and each.status == OPEN]
    of_scopes = [each for each in refusals() if notes.REFUSED_SCOPE in (each.authority or ())] if acts else []
    for act in acts:
        for refusal in reversed(of_scopes):
            scope = (refusal.authority or {})[notes.REFUSED_SCOPE]
            is_related = refusal.actor == act.actor if act.kind == "policy-weakened" else scope == act.stream
            if (
                is_related
                and timedelta() <= datetime.fromisoformat(act.at) - datetime.fromisoformat(refusal.at) <= _SOON
            ):
                said = orjson.loads(refusal.data or b"{}")
                message = f"{act.kind} after {said.get('act')} was refused ({said.get('rule')})"
                own = digest(f"past-refusal {act.id}".encode())[:ID_LENGTH]
                yield act._replace(kind="past-refusal", message=message, events=[*act.events, refusal.id], id=own)
                break
