"""A person's sign-off of what a judgment gate has matched. It holds for just that change of content."""

from xledger.ledger.project_checks.judgment import Match, digest_of
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject


@payload
class Cleared(Payload):
    """`content` is a digest of the matched files, before the change and after it. `reviewers` is only stated."""

    TYPE = "clearance.given"

    gate: str
    scope: str
    content: str
    paths: list[str]
    reviewers: list[str]
    reason: str | None
    signature: str | None = None


def folder_of(match: Match) -> str:
    """What the streams of this gate and these paths begin with, whatever the files held."""
    return f"clearance/{digest_of([match.gate.id, match.scope])[:24]}"


def stream_of(match: Match, content: str) -> str:
    return f"{folder_of(match)}/{content[:32]}"


def _evolve(given: tuple[Event, ...] | None, payload: Payload, event: Event) -> tuple[Event, ...]:
    return (*(given or ()), event) if isinstance(payload, Cleared) else given or ()


CLEARANCE = Subject([Cleared], _evolve)
