"""Changing the policy in the project definition."""

import json

from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import object_of
from xledger.ledger.formats.paths import Place
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.policy.defaults import DEFAULTS
from xledger.ledger.policy.schema import checked
from xledger.ledger.policy.settings import KEY, LEGACY_KEY, settings
from xledger.ledger.scope.events import PolicyChanged

_DISCLOSURES = {
    ("allowDirectCommitsToMaster", "true"): "Agents could then commit to the default branch with no review.",
    ("requireHumanMerge", "false"): "Agents could then merge pull requests, and so ship, with no person involved.",
    ("requireReview", "false"): "Work could then be completed with no review.",
    ("remediationBreaker", "false"): "Work could then fail review any number of times with nobody asked.",
    ("requireMilestoneAuthorization", "false"): "Tasks could then start under a plan that nobody authorised.",
    **{
        (f"hostHooks.{host}", "false"): f"Nothing would then guard writes made from {host}."
        for host in DEFAULTS["hostHooks"]
    },
}


def field_named(typed: str) -> str:
    """Accepts `plan.policy.wipCap`, `wipCap` and `wip-cap`, and a dotted path into a field."""
    name, dot, rest = typed.removeprefix("plan.policy.").partition(".")
    for known in DEFAULTS:
        if known.lower() == name.replace("-", "").replace("_", "").lower():
            return known + dot + rest
    raise BadUsage(
        "unknown-policy", f"There is no policy {name}. There are: {', '.join(DEFAULTS)}.", command("policy:show")
    )


def change(
    place: Place, definition: Brief, field: str, value: object, *, confirm: bool, reason: str | None
) -> list[PolicyChanged]:
    if KEY in definition.plan and LEGACY_KEY in definition.plan:
        fix = f'In {place.path}, fold plan.policy into plan["{KEY}"], then delete plan.policy.'
        raise BadUsage("two-policies", f'Both plan.policy and plan["{KEY}"] exist.', fix)
    brief, (name, *steps) = definition.draft(), field.split(".")
    block = holder = brief.plan[KEY] = object_of(brief.plan.pop(LEGACY_KEY, None) or brief.plan.get(KEY))
    for step in [name, *steps][:-1]:
        holder[step] = object_of(holder.get(step))
        holder = holder[step]
    last = field.rpartition(".")[2]
    previous, holder[last] = holder.get(last), value
    try:
        checked(name, block[name])
    except ValueError as error:
        raise BadUsage("bad-policy", f"{error}.", command("policy:show", f"--field={name}")) from None
    if brief.data == definition.data:
        return []
    if not confirm and (costs := _loosened(definition, brief)):
        raise Refusal("not-confirmed", f"{' '.join(costs)} The change is tracked.", "To go on, add --confirm.")
    return [
        PolicyChanged(brief.text, place.directory, place.suffix, "", reason, field, _compact(value), _compact(previous))
    ]


def _loosened(before: Brief, after: Brief) -> list[str]:
    def flat(brief: Brief) -> set[tuple[str, str]]:
        values = {name: setting.current for name, setting in settings(brief).items()}
        values |= {f"hostHooks.{host}": on for host, on in values["hostHooks"].items()}
        return {(name, _compact(value)) for name, value in values.items()}

    return [cost for setting, cost in _DISCLOSURES.items() if setting in flat(after) - flat(before)]


def _compact(value: object) -> str:
    return json.dumps(json.loads(exact_json.dumps(value)), separators=(",", ":"))
