"""A cohort: stories that were launched together, each in a worktree of its own."""

import re
from typing import TypedDict

from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject
from xledger.ledger.times import timestamp

WORKTREES = ".deft-scratch/worktrees"


class Cohort(TypedDict):
    id: str
    group: str | None
    stories: list[str]
    worktree_path: str
    """Where it was launched from."""
    occupancy_session_id: str | None
    """Who held that worktree's lease for it. Closing the cohort releases their lease, and nobody else's."""
    launched_at: str
    closed_at: str | None


@payload
class Launched(Payload):
    TYPE = "cohort.launched"

    cohort: str
    group: str | None
    stories: list[str]
    worktree: str
    owner: str | None
    plan_id: str | None
    rationale: str | None
    approval: str | None
    """What the caller states about a person's approval."""


class Closed(Payload):
    TYPE = "cohort.closed"


def safe(part: str) -> str:
    """As a part of a path or of a branch's name."""
    return re.sub(r"[^A-Za-z0-9._-]|(?<=\.)\.|\.(?=lock$)", "-", part).strip(".-")


def branch_of(story: str, group: str | None) -> str:
    return "/".join(["swarm", *filter(None, [safe(group or "")]), story])


def _evolve(cohort: Cohort | None, payload: Payload, event: Event) -> Cohort | None:
    match payload:
        case Launched():
            return Cohort(
                id=payload.cohort,
                group=payload.group,
                stories=payload.stories,
                worktree_path=payload.worktree,
                occupancy_session_id=payload.owner,
                launched_at=timestamp(event.at),
                closed_at=None,
            )
        case Closed() if cohort:
            return {**cohort, "closed_at": timestamp(event.at)}
    return cohort


COHORT = Subject([Launched, Closed], _evolve)
