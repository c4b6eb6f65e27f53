"""What is recorded of the tokens that a host's session used. Each session has a stream of its own."""

from collections.abc import Sequence
from typing import TypedDict

from xledger.ledger.digest import digest
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject


@payload
class Counted(Payload):
    """The tokens that one model used on one phase of one scope, in replies up to the time `through`.

    `scope` is None for work on no scope. `tokens` is input, output, cache reads and cache writes.
    """

    TYPE = "usage.counted"

    host: str
    scope: str | None
    phase: str
    model: str
    tokens: Sequence[int]
    through: str


@payload
class Uncounted(Payload):
    """The session's transcript was missing or of an unknown shape, so nobody knows what it used."""

    TYPE = "usage.uncounted"

    host: str
    scope: str | None
    phase: str


class Entry(TypedDict):
    at: str
    scope: str | None
    phase: str
    model: str | None
    tokens: list[int] | None
    """None if they are unknown."""


class Usage(TypedDict):
    through: str
    """The time of the last reply that has been counted."""
    entries: list[Entry]


def stream_of(session: str) -> str:
    return f"usage/{digest(session.encode())[:24]}"


def _evolve(usage: Usage | None, payload: Payload, event: Event) -> Usage | None:
    """A later count covers all that is not yet counted, so it replaces any entry that says `unknown`."""
    through, entries = (usage["through"], usage["entries"]) if usage else ("", [])
    counted = [each for each in entries if each["tokens"] is not None]
    if isinstance(payload, Counted):
        entry = Entry(
            at=event.at, scope=payload.scope, phase=payload.phase, model=payload.model, tokens=[*payload.tokens]
        )
        return Usage(through=max(through, payload.through), entries=[*counted, entry])
    if isinstance(payload, Uncounted):
        entry = Entry(at=event.at, scope=payload.scope, phase=payload.phase, model=None, tokens=None)
        return Usage(through=through, entries=[*counted, entry])
    return usage


USAGE = Subject([Counted, Uncounted], _evolve)
