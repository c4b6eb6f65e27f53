"""Changing which issues are the project's to triage. Each change is one to the policy, and is logged as such."""

from collections.abc import Callable

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.authority.policy import PolicyChange, set_in
from xledger.commands.services.service import service
from xledger.commands.work.policy import current_settings, strict_value
from xledger.commands.work.write import write
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.issue_rules import subscriptions
from xledger.ledger.issue_rules.subscriptions import ALL_OPEN, PRESETS

_RULES, _IGNORES = "triageScope", "triageScopeIgnores"


def subscribe(caller: Caller, action: str, kind: str, value: str | int) -> PolicyChange:
    """`kind` is `label`, `milestone` or `issue`. A first label or milestone takes the place of the default rule."""

    def rules(present: list[Object], is_default: bool) -> list[Object]:
        if is_default and kind != "issue":
            caller.warn(f"The queue had every open issue, and now has only those with the {kind} {value}.")
            present = []
        elif ALL_OPEN in present and kind != "issue":
            caller.warn("The rule all-open still covers every open issue.")
        return subscriptions.subscribed(present or [ALL_OPEN] * (kind == "issue"), kind, value)

    return _change(caller, action, _RULES, rules)


def unsubscribe(caller: Caller, kind: str, value: str | int) -> PolicyChange:
    def rules(present: list[Object], is_default: bool) -> list[Object]:
        if not (left := subscriptions.unsubscribed(present, kind, value)):
            caller.warn("No rule is left, so the queue has every open issue.")
        return left

    return _change(caller, "triage:unsubscribe", _RULES, rules)


def ignore(caller: Caller, action: str, kind: str, value: str) -> PolicyChange:
    return _change(
        caller, action, _IGNORES, lambda present, _: present + [{kind: value}] * ({kind: value} not in present)
    )


def use_preset(caller: Caller, name: str) -> PolicyChange:
    """Issues that are watched by number stay so."""

    def rules(present: list[Object], is_default: bool) -> list[Object]:
        return [*PRESETS[name], *(each for each in present if each["rule"] == "explicit-watch")]

    return _change(caller, "triage:scope", _RULES, rules)


@service
def _change(
    caller: Caller, action: str, field: str, changed: Callable[[list[Object], bool], list[Object]]
) -> PolicyChange:
    with write(caller, action) as work:
        present = strict_value(work.project, field)
        wanted = changed(present, not present or current_settings(work.project)[field].source == "default")
        return (
            PolicyChange(field, wanted, None)
            if wanted == present
            else set_in(work, field, wanted, action, confirm=False)
        )
