"""What must hold before work on a scope starts."""

import re
from collections.abc import Iterable

from xledger.ledger.errors import BadUsage, GateRefusal, command
from xledger.ledger.formats.exact_json import list_of, object_of, text_of
from xledger.ledger.scope.state import Scope
from xledger.ledger.scope.transitions import require_folder


def require_running(scope: Scope) -> None:
    require_folder(scope, "work on", "active")
    if scope.status != "running":
        raise GateRefusal("blocked", f"{scope.name} is {scope.status}.", command("scope:unblock", scope.name))


def require_coverage(scope: Scope, invariants: Iterable[object]) -> None:
    """Each of the project's invariants needs an entry in the coverage map. What the entry says is not judged."""
    stated = scope.brief.metadata.get("coverage_map") or scope.brief.plan.get("coverage_map")
    covered = {key for key, value in object_of(stated).items() if value} | set(map(_id, list_of(stated)))
    if missing := [each for each in map(_id, invariants) if each not in covered]:
        message = f"{scope.name} does not say how it stands to the project's invariants {', '.join(missing)}."
        raise GateRefusal(
            "invariant-uncovered", message, f"Add each to plan.metadata.coverage_map in {scope.place.path}."
        )


def require_consent(envelope: str) -> None:
    """A dispatch with no allocation section is a solo one."""
    section = re.search(
        r"^## Allocation context\s*$(.*?)(?=^## |\Z)", envelope, re.MULTILINE | re.DOTALL | re.IGNORECASE
    )
    if section is None:
        return
    pairs = re.findall(r"^[-*\s]*`?(\w+)[`*]*:[* \t]*(.*)$", section[1], re.MULTILINE)
    fields = {key: value.strip().strip("`\"'") for key, value in pairs}
    if fields.get("dispatch_kind") not in ("solo", "swarm-cohort"):
        raise BadUsage("bad-allocation", "The allocation context has no dispatch_kind.", "Give solo or swarm-cohort.")
    missing = [
        key
        for key in ("allocation_plan_id", "batching_rationale")
        if fields.get(key, "").lower() in ("", "null", "none")
    ]
    if fields["dispatch_kind"] == "swarm-cohort" and missing:
        raise GateRefusal("no-consent", f"The cohort's dispatch lacks {' and '.join(missing)}.", "Ask its dispatcher.")


def _id(entry: object) -> str:
    return text_of(entry) or text_of(object_of(entry).get("id"))
