"""What this machine has done about a pull request: watched its review, and merged it."""

from xledger.ledger.digest import digest
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject


@payload
class MonitorRegistered(Payload):
    """An agent watches the review of `pull`. The comment on the pull request is what others see, and what counts."""

    TYPE = "monitor.registered"

    pull: str
    owner: str
    agent: str
    head: str
    expires_at: str
    comment: int
    parent_session: str | None
    taken_from: str | None
    """The agent whose live lease this ended."""


@payload
class MonitorReleased(Payload):
    TYPE = "monitor.released"

    pull: str
    agent: str


@payload
class MergeStarted(Payload):
    """The commit `head` has passed every gate, and the forge is about to be asked to merge it."""

    TYPE = "merge.started"

    pull: str
    head: str
    method: str
    scopes: list[str]
    review: str
    """Who approved it on the forge, or which recorded review passed."""
    grant: str | None


@payload
class MergeRefused(Payload):
    TYPE = "merge.refused"

    pull: str
    cause: str


@payload
class Merged(Payload):
    """The forge shows `head` as merged, in `commit`."""

    TYPE = "merge.finished"

    pull: str
    head: str
    commit: str


class Merging(NamedTuple):
    started: MergeStarted | None = None
    """The latest request, even if it was refused."""
    is_unanswered: bool = False
    merged: Merged | None = None


def name_of(pull: str) -> str:
    """The last part of the stream's name."""
    return digest(pull.encode())[:16]


def _evolve(state: Merging | None, payload: Payload, event: Event) -> Merging:
    merging = state or Merging()
    match payload:
        case MergeStarted():
            return merging._replace(started=payload, is_unanswered=True)
        case MergeRefused():
            return merging._replace(is_unanswered=False)
        case Merged():
            return merging._replace(merged=payload, is_unanswered=False)
    return merging


PULL = Subject([MonitorRegistered, MonitorReleased, MergeStarted, MergeRefused, Merged], _evolve)
