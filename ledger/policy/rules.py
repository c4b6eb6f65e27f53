"""Changing the policy in the project definition."""

import json

from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object, object_of
from xledger.ledger.formats.paths import Place
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.policy.defaults import DEFAULTS
from xledger.ledger.policy.schema import checked
from xledger.ledger.policy.settings import KEY, LEGACY_KEY, settings
from xledger.ledger.scope.events import DocumentEdited, PolicyChanged
from xledger.ledger.store.event import Author
from xledger.ledger.times import timestamp
from xledger.ledger.wording import one_line

_RISKS = {
    ("allowDirectCommitsToMaster", "true"): "Agents could then commit to the default branch with no review.",
    ("requireHumanMerge", "false"): "Agents could then merge pull requests, and so ship, with no person involved.",
    ("requireReview", "false"): "Work could then be completed with no review.",
    ("requireObservedEvidence", "false"): "A test criterion could then be met by a pointer that nobody checked.",
    ("requireAcceptanceRun", "false"): "Work could then be completed with its acceptance commands never run.",
    ("requireCriteria", "false"): "Work could then be completed with no criterion at all.",
    ("requireIndependentReview", "false"): "A builder could then review its own work.",
    ("requirePersonToWeakenCriteria", "false"): "An agent could then reword or delete a criterion that it cannot meet.",
    ("requirePersonToWeakenPolicy", "false"): "An agent could then turn any gate off.",
    ("requirePersonToWaive", "false"): "A waiver that an agent typed into a brief would then count.",
    ("remediationBreaker", "false"): "Work could then fail review any number of times with nobody asked.",
    ("requireMilestoneAuthorization", "false"): "Tasks could then start under a plan that nobody authorised.",
    ("enforceProjectGates", "false"): "A change could then pass check with no sign-off, and against the invariants.",
    ("requireProjectMemory", "false"): "Work could then be authorised under instructions that nobody approved.",
    **{
        (f"hostHooks.{host}", "false"): f"Nothing would then guard writes made from {host}."
        for host in DEFAULTS["hostHooks"]
    },
}
"""The settings that loosen a safeguard, as a field and its value in JSON. Changing to one needs `--confirm`."""

_LOG_HEADING = "# Changes to the policy in PROJECT-DEFINITION\n"


def field_named(typed: str) -> str:
    """The field's own spelling, given `plan.policy.wipCap`, `wipCap` or `wip-cap`. A dotted path into it is kept."""
    name, dot, rest = typed.removeprefix("plan.policy.").partition(".")
    for known in DEFAULTS:
        if known.lower() == name.replace("-", "").replace("_", "").lower():
            return known + dot + rest
    message = f"There is no policy {name}. There are: {', '.join(DEFAULTS)}."
    raise BadUsage("unknown-policy", message, command("policy:show"))


def change(
    place: Place, definition: Brief, field: str, value: object, *, confirm: bool, reason: str | None
) -> list[PolicyChanged]:
    """Set a field, or a dotted part of one. A block under the older key moves to the namespaced key."""
    brief = _namespaced(place, definition)
    block = brief.plan[KEY]
    previous = _replace(block, field, value)
    name = field.partition(".")[0]
    try:
        checked(name, block[name])
    except ValueError as error:
        raise BadUsage("bad-policy", f"{error}.", command("policy:show", f"--field={name}")) from None
    if brief.data == definition.data:
        return []
    if not confirm and (risks := _new_risks(definition, brief)):
        raise Refusal("not-confirmed", f"{' '.join(risks)} The change is tracked.", "To go on, add --confirm.")
    return [
        PolicyChanged(brief.text, place.directory, place.suffix, "", reason, field, _compact(value), _compact(previous))
    ]


def move_to_namespace(place: Place, definition: Brief) -> list[DocumentEdited]:
    if LEGACY_KEY not in definition.plan:
        return []
    return [
        DocumentEdited(_namespaced(place, definition).text, place.directory, place.suffix, "", "migrate:category-b")
    ]


def _namespaced(place: Place, definition: Brief) -> Brief:
    """A draft that has its policy under the namespaced key."""
    if KEY in definition.plan and LEGACY_KEY in definition.plan:
        fix = f'In {place.path}, fold plan.policy into plan["{KEY}"], then delete plan.policy.'
        raise BadUsage("two-policies", f'Both plan.policy and plan["{KEY}"] exist.', fix)
    brief = definition.draft()
    brief.plan[KEY] = object_of(brief.plan.pop(LEGACY_KEY, None) or brief.plan.get(KEY))
    return brief


def log_entry(log: bytes | None, changed: PolicyChanged, author: Author) -> bytes:
    """What to append to the log of policy changes, given what the log holds now."""
    line = f"{timestamp(author.at)} actor={author.actor} {changed.field}={changed.value} previous={changed.previous}"
    entry = f"{one_line(line)} changed=true\n"
    if not log:
        entry = _LOG_HEADING + entry
    elif not log.endswith(b"\n"):
        entry = "\n" + entry
    return entry.encode()


def _replace(block: Object, field: str, value: object) -> object:
    """Put the value at a dotted path, making the objects on the way to it. Returns the value that was there."""
    *outer_keys, key = field.split(".")
    for outer in outer_keys:
        block[outer] = object_of(block.get(outer))
        block = block[outer]
    previous, block[key] = block.get(key), value
    return previous


def _new_risks(before: Brief, after: Brief) -> list[str]:
    """This compares the values in force, because setting one field can change the default of another."""
    new = _values_in_force(after) - _values_in_force(before)
    return [risk for setting, risk in _RISKS.items() if setting in new]


def _values_in_force(definition: Brief) -> set[tuple[str, str]]:
    values = {name: setting.current for name, setting in settings(definition).items()}
    values |= {f"hostHooks.{host}": is_on for host, is_on in values["hostHooks"].items()}
    return {(name, _compact(value)) for name, value in values.items()}


def _compact(value: object) -> str:
    return json.dumps(json.loads(exact_json.dumps(value)), separators=(",", ":"))
