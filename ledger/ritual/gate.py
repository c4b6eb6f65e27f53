"""The state of a session's ritual, and whether it is ready. The hook and the verbs both ask here."""

from datetime import datetime, timedelta
from typing import NotRequired, TypedDict

from xledger.ledger.errors import Refusal, command
from xledger.ledger.lease.owners import presents
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.times import EPOCH, instant

QUICK_STEPS = ("alignment", "branch_policy", "triage_welcome", "verify_tools")
"""These run when a session starts."""
GATED_STEPS = ("agent_hooks", "doctor", "cache_fresh")
"""These must also have passed before the hook allows a write."""
DEFERRABLE = ("alignment", "branch_policy", "triage_welcome", "doctor", "cache_fresh")


class Step(TypedDict):
    ok: bool
    ts: str
    message: NotRequired[str]
    duration_ms: NotRequired[int]
    skipped: NotRequired[bool]
    deferred_reason: NotRequired[str]


class Ritual(TypedDict):
    """The checks that a session has run, in the shape of Directive's `.deft/ritual-state.json`."""

    schemaVersion: int
    contract: str
    session_id: str
    git_head: str
    worktree_path: str
    started_at: str
    quick_steps: dict[str, Step]
    gated_steps: dict[str, Step]
    rearm_needed: NotRequired[bool]
    compact_resume_at: NotRequired[str]


class Situation(NamedTuple):
    """What a ritual is judged against."""

    now: datetime
    worktree: str
    head_is_continuous: bool
    """Whether HEAD is the ritual's commit or descends from it."""
    staleness_hours: int
    owner: str | None
    """The session that must have run the ritual, or None if any will do."""


class Lapse(NamedTuple):
    """Why a ritual is not ready."""

    cause: str
    recovery_tier: str
    """The cheapest start that mends it: `rearm` or `cold`."""

    def refusal(self) -> Refusal:
        message = f"The session ritual is not ready: {self.cause}."
        return Refusal("ritual-not-ready", message, command("session:ready"), recovery_tier=self.recovery_tier)


def lapse(ritual: Ritual | None, situation: Situation, *, gated: bool) -> Lapse | None:
    """None if the ritual is ready. With `gated`, its gated steps must have passed too."""
    if ritual is None:
        return Lapse("no session has started in this worktree", "cold")
    if ritual["worktree_path"] != situation.worktree:
        return Lapse(f"it was run in {ritual['worktree_path']}", "cold")
    if not situation.head_is_continuous:
        return Lapse(f"HEAD no longer descends from {ritual['git_head'][:12]}", "cold")
    if cause := _first_failure(ritual["quick_steps"], QUICK_STEPS):
        return Lapse(cause, "cold")
    if ritual.get("rearm_needed"):
        return Lapse("the agent's context was compacted or restarted", "rearm")
    age = situation.now - (instant(ritual["started_at"]) or EPOCH)
    if age / timedelta(hours=1) >= situation.staleness_hours:
        return Lapse(f"it is more than {situation.staleness_hours} hours old", "rearm")
    if situation.owner and not presents(situation.owner, ritual["session_id"]):
        return Lapse(f"it was run by {ritual['session_id']}, not by {situation.owner}", "rearm")
    if gated and (cause := _first_failure(ritual["gated_steps"], GATED_STEPS)):
        return Lapse(cause, "rearm")
    return None


def _first_failure(steps: dict[str, Step], names: tuple[str, ...]) -> str | None:
    for name in names:
        if name not in steps:
            return f"its step {name} has not run"
        if not (steps[name]["ok"] or (name in DEFERRABLE and steps[name].get("deferred_reason"))):
            return f"its step {name} failed ({steps[name].get('message', 'no detail').rstrip('.')})"
    return None
