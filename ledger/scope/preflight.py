"""What must hold before work on a scope starts."""

import re

from xledger.ledger.errors import BadUsage, GateRefusal, command
from xledger.ledger.scope.state import Scope
from xledger.ledger.scope.transitions import require_folder

_ALLOCATION_SECTION = r"^## Allocation context\s*$(.*?)(?=^## |\Z)"
_CONSENT_FIELDS = ("allocation_plan_id", "batching_rationale")


def require_running(scope: Scope) -> None:
    require_folder(scope, "work on", "active")
    if scope.status != "running":
        raise GateRefusal("blocked", f"{scope.name} is {scope.status}.", command("scope:unblock", scope.name))


def require_consent(dispatch: str) -> None:
    """A dispatch is the Markdown that hands work to an agent. One to a cohort must name its plan and its rationale.

    A dispatch with no section `Allocation context` is taken to be for a single agent.
    """
    fields = _allocation_fields(dispatch)
    if fields is None or fields.get("dispatch_kind") == "solo":
        return
    if fields.get("dispatch_kind") != "swarm-cohort":
        raise BadUsage("bad-allocation", "The allocation context has no dispatch_kind.", "Give solo or swarm-cohort.")
    if missing := [key for key in _CONSENT_FIELDS if fields.get(key, "").lower() in ("", "null", "none")]:
        raise GateRefusal("no-consent", f"The cohort's dispatch lacks {' and '.join(missing)}.", "Ask its dispatcher.")


def _allocation_fields(dispatch: str) -> dict[str, str] | None:
    """The `key: value` lines of the section, without their Markdown. None if there is no such section."""
    section = re.search(_ALLOCATION_SECTION, dispatch, re.MULTILINE | re.DOTALL | re.IGNORECASE)
    if section is None:
        return None
    pairs = re.findall(r"^[-*\s]*`?(\w+)[`*]*:[* \t]*(.*)$", section[1], re.MULTILINE)
    return {key: value.strip().strip("`\"'") for key, value in pairs}
