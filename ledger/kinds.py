"""Every kind of stream. A stream's kind is its name up to the first slash; a scope's name has none."""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from ledger.store.event import Event

if TYPE_CHECKING:  # the hook asks about kinds, but folds nothing
    from ledger.store.stream import Stream, Subject


class Kind(NamedTuple):
    module: str
    """Defines the subject, under the kind's name in capitals. It is imported on first use."""
    carried: bool
    """Whether its events travel in git. The others stay local."""


KINDS = {
    "scope": Kind("ledger.scope.subject", carried=True),
    "document": Kind("ledger.scope.subject", carried=True),
    "review": Kind("ledger.review.events", carried=True),
    "decision": Kind("ledger.sheet", carried=True),
    "artifact": Kind("ledger.sheet", carried=True),
    "roadmap": Kind("ledger.roadmap.events", carried=True),
    "triage": Kind("ledger.triage", carried=True),
    "sequence": Kind("ledger.sequence", carried=False),
    "token": Kind("ledger.handoff", carried=False),
    "lease": Kind("ledger.lease.events", carried=False),
    "ritual": Kind("ledger.ritual.events", carried=False),
    "generation": Kind("ledger.ritual.freshness", carried=False),
    "bind": Kind("ledger.ritual.freshness", carried=False),
    "grant": Kind("ledger.authority.grants", carried=False),
    "uat": Kind("ledger.authority.grants", carried=False),
    "escalation": Kind("ledger.authority.escalations", carried=False),
    "signal": Kind("ledger.signal.events", carried=False),
    "kept": Kind("ledger.kept", carried=False),
}


def kind_of(stream: str) -> str:
    kind, slash, _ = stream.partition("/")
    return kind if slash else "scope"


def is_brief(stream: str) -> bool:
    return kind_of(stream) in ("scope", "document")


def is_sheet(stream: str) -> bool:
    return kind_of(stream) in ("decision", "artifact", "roadmap")


def is_carried(stream: str) -> bool:
    """A kind from a newer release is passed on, as it came."""
    kind = KINDS.get(kind_of(stream))
    return kind is None or kind.carried


def subject_of(stream: str) -> "Subject[Any]":
    from ledger.store.stream import UNKNOWN

    kind = kind_of(stream)
    return getattr(import_module(KINDS[kind].module), kind.upper()) if kind in KINDS else UNKNOWN


def fold(stream: str, events: Iterable[Event]) -> "Stream[Any]":
    from ledger.store.stream import Stream

    return Stream(subject_of(stream), stream, events)
