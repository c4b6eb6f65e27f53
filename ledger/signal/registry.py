"""The behavioural events that may be emitted, and what each must hold."""

import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.models import Count, Text

Tier = Literal["cold", "rearm"]


class _Fields(BaseModel):
    model_config = ConfigDict(extra="allow")


class _Start(_Fields):
    ceremony_tier: Tier
    duration_ms: Count
    exit_code: Count


class _Blocked(_Fields):
    tool_name: Text
    code: Literal["ritual-not-ready"]
    recovery_tier: Tier | None = None


class _Interrupted(_Fields):
    session_id: Text
    reason: Literal["context-window-shift", "alignment-probe", "manual-resume", "other"]


class _Resumed(_Fields):
    session_id: Text
    interrupted_id: Text


class _Approved(_Fields):
    plan_ref: Text
    approver: Text
    approval_phrase: Literal["yes", "confirmed", "approve", "other"] | None = None
    pr_number: Count | None = None


class _Legacy(_Fields):
    title: Text
    source: Text
    range: Text
    size_bytes: Count


class _Sourced(_Fields):
    source: Text


class _Detailed(_Sourced):
    detail: Text


class _WipCap(_Sourced):
    count: Count
    cap: Count


class _Unused(_Detailed):
    capability: Text


REGISTRY: dict[str, type[_Fields]] = {
    "session:start": _Start,
    "session:ritual-blocked": _Blocked,
    "session:interrupted": _Interrupted,
    "session:resumed": _Resumed,
    "plan:approved": _Approved,
    "legacy:detected": _Legacy,
    "value:gate-catch": _Detailed,
    "value:wip-cap-protect": _WipCap,
    "bypass:off-flow": _Detailed,
    "friction:directive-gap": _Detailed,
    "adoption:unused-capability": _Unused,
}


def checked(name: str, given: Object) -> Object:
    """The event's fields, typed, with those that follow from the others filled in."""
    if name not in REGISTRY:
        raise BadUsage("unknown-event", f"{name} is not a registered event.", f"Use one of: {', '.join(REGISTRY)}.")
    try:
        model = REGISTRY[name].model_validate(given)
    except ValidationError as error:
        faults = "; ".join(f"--{str(each['loc'][0]).replace('_', '-')}: {each['msg']}" for each in error.errors())
        raise BadUsage("bad-event", f"Cannot emit {name}. {faults}.", "xledger lifecycle:event --help") from None
    fields = model.model_dump(exclude_none=True)
    if isinstance(model, _Sourced):
        fields["signal_class"] = name.partition(":")[0]
    if isinstance(model, _Approved) and (
        pull := re.match(r"https?://[^/]+/([^/]+/[^/]+)/pull/(\d{1,9})", model.plan_ref)
    ):
        fields = {"repository": pull[1], "pr_number": int(pull[2])} | fields
    return fields
