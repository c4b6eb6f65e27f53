"""The kinds of finding, and what one says."""

from collections.abc import Iterable

from xledger.ledger.finding import finding_id
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.event import Event

KINDS = {
    "gate-bypassed": "a move or a completion that did not pass its gates",
    "unproven": "a completion that rests on someone's word, or on nothing",
    "criteria-weakened": "a criterion or an acceptance command reworded or deleted after the work was accepted",
    "policy-weakened": "a safeguard that was turned off",
    "self-review": "a completion whose passing review came from a builder",
    "ticked-by-hand": "a criterion or a step closed or deleted in the file, with no record that meets it",
    "past-refusal": "a gate that was got round soon after it had refused",
    "against-next": "work that was started while the ordered plan offered other work",
    "waiver": "a criterion that was let go unmet",
    "forced-promotion": "a promotion or an undo over the WIP cap",
    "mid-work-steal": "a lease or a scope taken from a holder who was at work",
    "expired-grant": "an act under a grant that had run out",
    "self-evidence": "evidence that was only stated, by the actor who then completed the work",
    "deferral-dropped": "a roadmap's deferred step that was cancelled or deleted",
    "redaction": "a payload that was blanked",
}
OPEN, MENDED, ACKNOWLEDGED = "open", "mended", "acknowledged"


class Finding(NamedTuple):
    at: str
    kind: str
    stream: str
    actor: str | None
    message: str
    events: list[str]
    """The ids of the act itself, and then of the events that explain it."""
    id: str
    status: str = OPEN
    acknowledged: dict[str, str | None] | None = None
    """The `actor`, the time `at` and the `reason` of the person who closed it."""


def subject_of(stream: str) -> str:
    """What to call a stream that is no scope's."""
    kind, _, name = stream.partition("/")
    names = {"lease": "A worktree's lease", "signal": "A grant", "document": name.replace("-", " ").capitalize()}
    return names.get(kind) or (f"{kind.capitalize()} {name}" if name else stream)


def finding(
    event: Event, kind: str, message: str, related: Iterable[str] = (), *, detail: str = "", is_mended: bool = False
) -> Finding:
    """`detail` tells it from other findings of its kind on the event."""
    events, found = list(dict.fromkeys([event.id, *related])), finding_id(kind, event, detail)
    return Finding(event.at, kind, event.stream, event.actor, message, events, found, MENDED if is_mended else OPEN)
