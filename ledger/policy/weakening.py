"""Which changes to the policy weaken it, and the stricter of two policies."""

import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, cast

from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.policy.defaults import FAIL_CLOSED
from xledger.ledger.policy.settings import KEY, LEGACY_KEY, values
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event
from xledger.ledger.store.stream import Stream

if TYPE_CHECKING:
    from xledger.ledger.policy.fields import Policy

KIND = "policy-weakened"

_SOURCES = (KEY, LEGACY_KEY, "narratives")


class Weakening(NamedTuple):
    field: str
    before: object
    after: object

    def __str__(self) -> str:
        return f"{self.field} went from {json.dumps(self.before)} to {json.dumps(self.after)}"


def weakenings(before: "Policy", after: "Policy") -> list[Weakening]:
    """The safeguards that `before` has, and `after` lacks."""
    old, new = _by_field(before), _by_field(after)
    return [Weakening(field, old.get(field), new.get(field)) for field in _weakened(before, after)]


def in_history(definition: Stream[Scope]) -> Iterator[tuple[Event, "Policy", list[Weakening]]]:
    """Each event that weakened the policy, with the policy from before it."""
    for event in definition:
        before, after = definition.at(event.parents), definition.at((event.id,))
        if before and after and any(before.brief.plan.get(k) != after.brief.plan.get(k) for k in _SOURCES):
            earlier = values(before.brief)
            if weakened := weakenings(earlier, values(after.brief)):
                yield event, earlier, weakened


def stricter(base: "Policy", change: "Policy") -> "Policy":
    """The change's policy with every gate that either turns on. Only the base says whose signatures count."""
    gates = {name: base.get(name) or change.get(name) for name in FAIL_CLOSED}
    return cast("Policy", {**change, **gates, "allowedSigners": base["allowedSigners"] or change["allowedSigners"]})


def _weakened(before: "Policy", after: "Policy") -> Iterator[str]:
    old, new = _by_field(before), _by_field(after)
    switches = (*FAIL_CLOSED, *(f"hostHooks.{host}" for host in before["hostHooks"]))
    yield from (field for field in switches if old[field] and not new.get(field, True))
    if after["allowDirectCommitsToMaster"] and not before["allowDirectCommitsToMaster"]:
        yield "allowDirectCommitsToMaster"
    if before["allowedSigners"] not in (None, after["allowedSigners"]):
        yield "allowedSigners"
    if any(each not in after["projectInvariants"] for each in before["projectInvariants"]):
        yield "projectInvariants"
    if before["enforceProjectGates"]:
        if any(each not in after["judgmentGates"] for each in before["judgmentGates"]):
            yield "judgmentGates"
        if set(after["judgmentGatesDisabled"]) - set(before["judgmentGatesDisabled"]):
            yield "judgmentGatesDisabled"
        if before["hotfixCriteria"] != after["hotfixCriteria"]:
            yield "hotfixCriteria"
    if _allows_more(before["runtimeAuthority"], after["runtimeAuthority"]):
        yield "runtimeAuthority"
    if before["requirePersonToWeakenPolicy"]:
        # These are ordinary settings, except that proof rests on them: what is shared, the base, and who reviews.
        if before["eventFiles"] and not after["eventFiles"]:
            yield "eventFiles"
        yield from (field for field in ("deliveryBranch", "drive.review", "drive.agent") if old[field] != new[field])


def _allows_more(before: Mapping[str, Any], after: Mapping[str, Any]) -> bool:
    if not (before["enabled"] and after["enabled"]):
        return bool(before["enabled"])
    allowed, was_allowed = set(after["allowPaths"]), set(before["allowPaths"])
    return (
        bool(set(before["denyPaths"]) - set(after["denyPaths"]))
        or bool(was_allowed and (not allowed or allowed - was_allowed))
        or any(after["scopes"].get(act, True) and not was for act, was in before["scopes"].items())
    )


def _by_field(policy: "Policy") -> dict[str, object]:
    hooks = {f"hostHooks.{host}": is_on for host, is_on in policy["hostHooks"].items()}
    return {**policy, **hooks, "drive.review": policy["drive"]["review"], "drive.agent": policy["drive"]["agent"]}
