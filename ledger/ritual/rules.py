"""Rules for starting a session: which kind of start it needs, which steps run, and what interrupts its ritual."""

from collections.abc import Mapping
from datetime import datetime

from xledger.ledger.errors import Refusal, command
from xledger.ledger.lease import gate
from xledger.ledger.lease.gate import Lease
from xledger.ledger.lease.owners import presents
from xledger.ledger.ritual.events import Interrupted
from xledger.ledger.ritual.gate import GATED_STEPS, QUICK_STEPS, Lapse, Ritual, Step
from xledger.ledger.store.event import Payload

STEPS_OF_TIER = {"cold": QUICK_STEPS, "rearm": ("alignment", "branch_policy")}
"""A cold start runs every quick step. A re-arm runs the fastest, and keeps the earlier results of the others."""


def tier_needed(
    lease: Lease | None, session: str, now: datetime, lapse: Lapse | None, *, has_current_instructions: bool
) -> str | None:
    """The cheapest start after which the session may write, or None if it needs no start."""
    if lapse:
        return lapse.recovery_tier
    held = gate.live(lease, now)
    may_implement = held and gate.role(held, session, now) == "owner" and held.get("posture") != "requirements"
    return None if may_implement and has_current_instructions else "rearm"


def require_can_rearm(lapse: Lapse | None) -> None:
    if lapse and lapse.recovery_tier != "rearm":
        raise Refusal("cold-start-needed", f"Cannot re-arm: {lapse.cause}.", command("session:start"))


def require_passed(steps: Mapping[str, Step]) -> None:
    if failed := [step_line(name, step) for name, step in steps.items() if not step["ok"]]:
        fix = "Mend the cause, or postpone the step with --defer STEP=REASON."
        raise Refusal("ritual-step-failed", "\n".join(["The session did not start.", *failed]), fix)


def gated_steps_due(ritual: Ritual) -> list[str]:
    """Every gated step that was not deferred. The check of the hooks runs even if an adopted file defers it."""
    deferred = {name for name, step in ritual["gated_steps"].items() if step.get("deferred_reason")}
    return [name for name in GATED_STEPS if name == "agent_hooks" or name not in deferred]


def interrupt(ritual: Ritual | None, session: str, *, is_first_start: bool) -> list[Payload]:
    """An agent that is started, resumed or compacted has lost its context, so the ritual must be re-armed.

    The exception is the first start of the very session that ran the ritual, which has had nothing to lose.
    """
    if not ritual or ritual.get("rearm_needed"):
        return []
    if is_first_start and presents(session, ritual["session_id"]):
        return []
    return [Interrupted()]


def step_line(name: str, step: Step) -> str:
    """A step's result, in Directive's wording."""
    if "deferred_reason" in step:
        result = "deferred"
    elif step.get("skipped"):
        result = "skipped"
    else:
        result = "ok" if step["ok"] else "FAILED"
    return f"[deft {name}] {result}: {step.get('deferred_reason') or step.get('message', '')}"
