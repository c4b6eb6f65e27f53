"""The policy block of the project definition."""

import json
from typing import TYPE_CHECKING, Any, cast

from xledger.ledger.formats.exact_json import object_of, text_of
from xledger.ledger.formats.xbrief import Brief, plain_key
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.policy.defaults import DEFAULTS, FAIL_CLOSED

if TYPE_CHECKING:
    from xledger.ledger.policy.fields import Policy

KEY = "x-directive/policy"
LEGACY_KEY = "policy"
CHANGE_LOG = "meta/policy-changes.log"


class Setting(NamedTuple):
    current: Any
    source: str
    """`typed`, `legacy`, `default` or `default-on-error`."""
    problem: str | None = None
    """The warning to give, if the project's value is invalid."""


def settings(definition: Brief | None) -> dict[str, Setting]:
    """Every field. The older `plan.policy` counts only if the namespaced block is absent: the two are never merged."""
    plan = definition.plan if definition else {}
    if KEY in plan:
        block, source = object_of(plan[KEY]), "typed"
    else:
        block, source = object_of(plan.get(LEGACY_KEY)), "legacy"
    found = {
        name: _written(name, block[name], source) if name in block else Setting(default, "default")
        for name, default in DEFAULTS.items()
    }
    if found["requireHumanMerge"].source == "default":  # by default, a merge that deploys needs a person
        found["requireHumanMerge"] = Setting(found["autoDeployOnMerge"].current, "default")
    if found["allowDirectCommitsToMaster"].source == "default" and definition and _allows_in_prose(definition):
        found["allowDirectCommitsToMaster"] = Setting(True, "legacy")
    return found


def _allows_in_prose(definition: Brief) -> bool:
    """Before it had the field, Directive kept this in a narrative."""
    said = (text for key, text in definition.narratives.items() if plain_key(key) == "allowdirectcommitstomaster")
    return next(said, "").strip().lower() in ("true", "yes", "on", "1")


def values(definition: Brief | None) -> "Policy":
    """The value in force of every field."""
    return cast("Policy", {name: setting.current for name, setting in settings(definition).items()})


def _written(name: str, value: object, source: str) -> Setting:
    """The setting of a field that the project sets. Only such a field needs pydantic, which is slow to import."""
    from xledger.ledger.policy.schema import checked

    try:
        return Setting(checked(name, value), source)
    except ValueError as error:
        if name == "projectInvariants":  # the default has none, so its gate is left to refuse the list
            problem = f"In PROJECT-DEFINITION, policy {error}. No work is ready until that is mended."
            return Setting(value if isinstance(value, list) else [None], "default-on-error", problem)
        fallback, outcome = (True, "It counts as") if name in FAIL_CLOSED else (DEFAULTS[name], "Its default applies")
        if name == "capacityAllocation" and (bucket := text_of(object_of(value).get("defaultBucket"))):
            fallback = DEFAULTS[name] | {"defaultBucket": bucket}  # completions are stamped with it, targets or none
        problem = f"In PROJECT-DEFINITION, policy {error}. {outcome}: {json.dumps(fallback)}"
        return Setting(fallback, "default-on-error", problem)
