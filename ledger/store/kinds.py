"""Every kind of stream. A stream's kind is its name up to the first slash; a scope's name has none."""

from collections.abc import Iterable
from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.event import Event

if TYPE_CHECKING:  # the hook asks about kinds, but folds nothing
    from xledger.ledger.store.stream import Stream, Subject


class Kind(NamedTuple):
    module: str
    """Defines the subject, under the kind's name in capitals. It is imported on first use."""
    in_git: bool
    """Whether its events travel in git. The others stay local."""


KINDS = {
    "scope": Kind("xledger.ledger.scope.subject", in_git=True),
    "document": Kind("xledger.ledger.scope.subject", in_git=True),
    "review": Kind("xledger.ledger.review.events", in_git=True),
    "comment": Kind("xledger.ledger.comment", in_git=True),
    "finding": Kind("xledger.ledger.finding", in_git=True),
    "clearance": Kind("xledger.ledger.project_checks.clearances", in_git=True),
    "memory": Kind("xledger.ledger.project_checks.memory", in_git=True),
    "decision": Kind("xledger.ledger.text_file", in_git=True),
    "artifact": Kind("xledger.ledger.text_file", in_git=True),
    "roadmap": Kind("xledger.ledger.roadmap.events", in_git=True),
    "triage": Kind("xledger.ledger.triage", in_git=True),
    "sequence": Kind("xledger.ledger.plan_sequence", in_git=False),
    "token": Kind("xledger.ledger.handoff.events", in_git=False),
    "lease": Kind("xledger.ledger.lease.events", in_git=False),
    "ritual": Kind("xledger.ledger.ritual.events", in_git=False),
    "generation": Kind("xledger.ledger.ritual.freshness", in_git=False),
    "bind": Kind("xledger.ledger.ritual.freshness", in_git=False),
    "grant": Kind("xledger.ledger.authority.grants", in_git=False),
    "uat": Kind("xledger.ledger.authority.grants", in_git=False),
    "escalation": Kind("xledger.ledger.authority.escalations", in_git=False),
    "cohort": Kind("xledger.ledger.swarm.cohorts", in_git=False),
    "attempt": Kind("xledger.ledger.swarm.attempts", in_git=False),
    "steer": Kind("xledger.ledger.swarm.steers", in_git=False),
    "swarm": Kind("xledger.ledger.swarm.runs", in_git=False),
    "pull": Kind("xledger.ledger.pull.events", in_git=False),
    "signal": Kind("xledger.ledger.signal.events", in_git=False),
    "usage": Kind("xledger.ledger.usage.events", in_git=False),
    "shelf": Kind("xledger.ledger.shelf", in_git=False),
    "kept": Kind("xledger.ledger.displaced_file", in_git=False),
}


def kind_of(stream: str) -> str:
    kind, slash, _ = stream.partition("/")
    return kind if slash else "scope"


def is_brief(stream: str) -> bool:
    return kind_of(stream) in ("scope", "document")


def is_text_file(stream: str) -> bool:
    return kind_of(stream) in ("decision", "artifact", "roadmap")


def travels_in_git(stream: str) -> bool:
    """Whether the stream's events are written to event files. A kind that a newer release added is passed on too."""
    kind = KINDS.get(kind_of(stream))
    return kind is None or kind.in_git


def subject_of(stream: str) -> "Subject[Any]":
    return _subject(kind_of(stream))


@lru_cache
def _subject(kind: str) -> "Subject[Any]":
    from xledger.ledger.store.stream import UNKNOWN

    return getattr(import_module(KINDS[kind].module), kind.upper()) if kind in KINDS else UNKNOWN


def fold(stream: str, events: Iterable[Event]) -> "Stream[Any]":
    from xledger.ledger.store.stream import Stream

    return Stream(subject_of(stream), stream, events)
