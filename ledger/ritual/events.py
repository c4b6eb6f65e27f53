"""What can happen to a ritual. Each start begins a stream of its own."""

from typing import Any

from xledger.ledger.adopted_file import FileAdopted
from xledger.ledger.ritual.gate import Ritual, Step
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject
from xledger.ledger.times import timestamp

Steps = dict[str, Any]
"""Each `Step`, by its name. The values are `Any` because pydantic cannot check a TypedDict before Python 3.12."""


@payload
class Started(Payload):
    """A session started. `tier` is `cold` or `rearm`. A re-arm keeps the results of the steps that it does not run."""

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


def evolve(ritual: Ritual | None, payload: Payload, event: Event) -> Ritual | None:
    at = timestamp(event.at)
    match payload:
        case Adopted():
            adopted: Ritual = payload.state
            return adopted
        case Started():
            return Ritual(
                schemaVersion=1,
                contract="diagnostic-only",
                session_id=payload.session,
                git_head=payload.git_head,
                worktree_path=payload.worktree,
                started_at=at,
                quick_steps=payload.quick_steps,
                gated_steps=payload.gated_steps,
            )
        case Checked() if ritual:
            steps: dict[str, Step] = ritual["gated_steps"] | payload.steps
            return ritual | {"gated_steps": steps}
        case Interrupted() if ritual:
            return ritual | {"started_at": "1970-01-01T00:00:00Z", "compact_resume_at": at, "rearm_needed": True}
    return ritual


RITUAL = Subject([Started, Checked, Interrupted, Adopted], evolve)
