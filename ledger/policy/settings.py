"""The policy block of the project definition."""

import json
from typing import Any, NamedTuple

from xledger.ledger.formats.exact_json import object_of
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.policy.defaults import DEFAULTS, FAIL_CLOSED

KEY = "x-directive/policy"
LEGACY_KEY = "policy"
CHANGE_LOG = "meta/policy-changes.log"


class Setting(NamedTuple):
    current: Any
    source: str
    """`typed`, `legacy`, `default` or `default-on-error`."""
    problem: str | None = None


def settings(definition: Brief | None) -> dict[str, Setting]:
    """The bare `plan.policy` counts only where the namespaced block is absent. They are never merged."""
    plan = definition.plan if definition else {}
    block, source = (object_of(plan[KEY]), "typed") if KEY in plan else (object_of(plan.get(LEGACY_KEY)), "legacy")
    found = {name: Setting(default, "default") for name, default in DEFAULTS.items()}
    for name in DEFAULTS.keys() & block.keys():
        from xledger.ledger.policy.schema import checked

        try:
            found[name] = Setting(checked(name, block[name]), source)
        except ValueError as error:
            value, told = (True, "It counts as") if name in FAIL_CLOSED else (DEFAULTS[name], "Its default applies")
            problem = f"In PROJECT-DEFINITION, policy {error}. {told}: {json.dumps(value)}"
            found[name] = Setting(value, "default-on-error", problem)
    if found["requireHumanMerge"].source == "default":
        found["requireHumanMerge"] = found["requireHumanMerge"]._replace(current=found["autoDeployOnMerge"].current)
    return found
