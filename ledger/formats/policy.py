"""The policy block of the project definition."""

from typing import Any, NamedTuple

from ledger.formats.exact_json import Object
from ledger.formats.xbrief import Brief, object_of

KEY = "x-directive/policy"
LEGACY_KEY = "policy"

DEFAULTS: Object = {"wipCap": 20, "capacityAllocation": {}}


class Setting(NamedTuple):
    current: Any
    source: str
    """`typed`, `legacy`, `default` or `default-on-error`."""


def settings(definition: Brief | None) -> dict[str, Setting]:
    """The bare `plan.policy` counts only where the namespaced block is absent. They are never merged."""
    plan = definition.plan if definition else {}
    block, source = (object_of(plan[KEY]), "typed") if KEY in plan else (object_of(plan.get(LEGACY_KEY)), "legacy")
    found = {name: Setting(default, "default") for name, default in DEFAULTS.items()}
    for name in DEFAULTS.keys() & block.keys():
        from ledger.formats.policy_schema import checked

        try:
            found[name] = Setting(checked(name, block[name]), source)
        except ValueError:
            found[name] = Setting(DEFAULTS[name], "default-on-error")
    return found
