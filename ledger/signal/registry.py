"""The behavioural events that may be emitted, and what each must hold."""

import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.models import Count, Text

Tier = Literal["cold", "rearm"]

_PULL_REQUEST_URL = r"https?://[^/]+/([^/]+/[^/]+)/pull/(\d{1,9})"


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


def checked(name: str, given: Object, session: str | None) -> Object:
    """The event's fields, converted to their types, together with the fields that follow from them.

    An interruption or a resumption that names no session is about `session`, which is the caller's.
    """
    if name not in REGISTRY:
        raise BadUsage("unknown-event", f"{name} is not a registered event.", f"Use one of: {', '.join(REGISTRY)}.")
    if session and REGISTRY[name] in (_Interrupted, _Resumed):
        given = {"session_id": session} | given
    try:
        model = REGISTRY[name].model_validate(given)
    except ValidationError as error:
        faults = "; ".join(f"--{str(each['loc'][0]).replace('_', '-')}: {each['msg']}" for each in error.errors())
        raise BadUsage("bad-event", f"Cannot emit {name}. {faults}.", "xledger lifecycle:event --help") from None
    fields = model.model_dump(exclude_none=True)
    if isinstance(model, _Sourced):
        fields["signal_class"] = name.partition(":")[0]
    if isinstance(model, _Approved) and (pull := re.match(_PULL_REQUEST_URL, model.plan_ref)):
        fields = {"repository": pull[1], "pr_number": int(pull[2])} | fields
    return fields


def require_resumable(interrupted_id: str, *, was_interrupted: bool, was_resumed: bool) -> None:
    if was_resumed or not was_interrupted:
        message = f"No interruption {interrupted_id} is waiting to be resumed."
        raise BadUsage("bad-event", message, "Give the id of a session:interrupted event, once.")
