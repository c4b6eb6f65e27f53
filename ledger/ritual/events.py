"""What can happen to a ritual. Each start begins a stream of its own."""

from typing import Any

from ledger.instants import timestamp
from ledger.local import FileAdopted
from ledger.ritual.gate import Ritual, Step
from ledger.store.event import Event, Payload, payload
from ledger.store.stream import Subject

Steps = dict[str, Any]
"""A `Step` by each name. Before Python 3.12, pydantic cannot check a TypedDict."""


@payload
class Started(Payload):
    """`tier` is `cold` or `rearm`. A re-arm carries over the steps that it does not run."""

    TYPE = "ritual.started"

    tier: str
    session: str
    git_head: str
    worktree: str
    quick_steps: Steps
    gated_steps: Steps


@payload
class Checked(Payload):
    """Gated steps have run."""

    TYPE = "ritual.checked"

    steps: Steps


class Interrupted(Payload):
    """The agent lost its context, so the ritual must be re-armed."""

    TYPE = "ritual.interrupted"


class Adopted(FileAdopted):
    TYPE = "ritual.adopted"


def evolve(ritual: Ritual | None, what: Payload, event: Event) -> Ritual | None:
    at = timestamp(event.at)
    match what:
        case Adopted():
            adopted: Ritual = what.state
            return adopted
        case Started():
            return Ritual(
                schemaVersion=1,
                contract="diagnostic-only",
                session_id=what.session,
                git_head=what.git_head,
                worktree_path=what.worktree,
                started_at=at,
                quick_steps=what.quick_steps,
                gated_steps=what.gated_steps,
            )
        case Checked() if ritual:
            steps: dict[str, Step] = ritual["gated_steps"] | what.steps
            return ritual | {"gated_steps": steps}
        case Interrupted() if ritual:
            return ritual | {"started_at": "1970-01-01T00:00:00Z", "compact_resume_at": at, "rearm_needed": True}
    return ritual


RITUAL = Subject([Started, Checked, Interrupted, Adopted], evolve)
