"""Grants and the UAT lock: their events and their rules."""

from datetime import timedelta
from typing import NamedTuple

from xledger.ledger.adopted_file import FileAdopted
from xledger.ledger.authority.gate import MINTED_VIA, campaign_of
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject
from xledger.ledger.times import timestamp


class Template(NamedTuple):
    operations: tuple[str, ...]
    life: timedelta
    bypass: str
    """The variable that stands in for the grant."""


TEMPLATES = {
    "finish-loop": Template(("edit", "push", "pr", "merge"), timedelta(hours=8), "DEFT_ALLOW_FINISH_LOOP"),
    "release-cut": Template(("release-cut",), timedelta(hours=4), "DEFT_ALLOW_RELEASE_CUT"),
    "release-publish": Template(("release-publish",), timedelta(hours=1), "DEFT_ALLOW_RELEASE_PUBLISH"),
    "release-rollback": Template(("release-rollback",), timedelta(hours=1), "DEFT_ALLOW_RELEASE_ROLLBACK"),
}

UNLOCKED: Object = {"schemaVersion": 1, "uat": None, "activeGrantIds": []}

UNBOUND: Object = {
    **dict.fromkeys(("planRef", "repo", "branch", "worktree")),
    **{key: [] for key in ("surfaces", "operations", "storyIds", "issueIds")},
    **dict.fromkeys(("cohortId", "contentDigest", "parentPath", "targetPath")),
}
"""The scope of a grant that allows nothing and is bound to nothing."""


@payload
class Granted(Payload):
    """`scope` holds the keys of `UNBOUND` that are set."""

    TYPE = "authz.granted"

    grant: str
    scope: Object
    expires_at: str | None
    single_use: bool
    template: str | None
    signature: str | None = None


class Revoked(Payload):
    TYPE = "authz.revoked"


class Spent(Payload):
    TYPE = "authz.spent"


class GrantAdopted(FileAdopted):
    TYPE = "authz.adopted"


@payload
class UatStarted(Payload):
    """The product is locked for user acceptance testing."""

    TYPE = "uat.started"

    campaign: str
    note: str | None


class UatSuspended(Payload):
    TYPE = "uat.suspended"


class UatAdopted(FileAdopted):
    TYPE = "uat.adopted"


def require_unlocked(uat: Object | None) -> None:
    """Under UAT, authority cannot be changed at all."""
    if campaign := campaign_of(uat):
        message = f"UAT campaign {campaign} is under way, so grants and campaigns cannot change."
        raise Refusal("authz-uat-deny", message, command("authz:uat-suspend", "--confirm"))


def revoke(grant: Object) -> list[Payload]:
    return [] if grant["semantics"]["revokedAt"] else [Revoked()]


def spend(grant: Object) -> list[Payload]:
    return [Spent()] if grant["semantics"]["singleUse"] and not grant["semantics"]["usedAt"] else []


def suspend(uat: Object | None) -> list[Payload]:
    return [UatSuspended()] if campaign_of(uat) else []


def _origin(event: Event, via: str, reference: str | None = None) -> Object:
    minted = {"mintedAt": timestamp(event.at), "mintedVia": via, "eventRef": reference}
    return {"kind": "operator-cli", "actor": event.actor, **minted}


def _evolve_grant(grant: Object | None, payload: Payload, event: Event) -> Object | None:
    match payload:
        case GrantAdopted():
            return dict(payload.state)
        case Granted():
            origin = _origin(event, MINTED_VIA, payload.template and f"template:{payload.template}")
            semantics = {
                "expiresAt": payload.expires_at,
                "singleUse": payload.single_use,
                "usedAt": None,
                "revokedAt": None,
            }
            return {
                "schemaVersion": 1,
                "id": payload.grant,
                "origin": origin,
                "scope": UNBOUND | payload.scope,
                "semantics": semantics,
            }
        case Revoked() | Spent() if grant:
            stamp = {"revokedAt" if isinstance(payload, Revoked) else "usedAt": timestamp(event.at)}
            return grant | {"semantics": grant["semantics"] | stamp}
    return grant


def _evolve_uat(state: Object | None, payload: Payload, event: Event) -> Object | None:
    state = state or UNLOCKED
    match payload:
        case UatAdopted():
            return dict(payload.state)
        case UatStarted():
            started = {"startedAt": timestamp(event.at), "startedBy": _origin(event, "xledger authz:uat-start")}
            return state | {
                "uat": {
                    "active": True,
                    "campaignId": payload.campaign,
                    **started,
                    "suspendedAt": None,
                    "note": payload.note,
                }
            }
        case UatSuspended() if state["uat"]:
            return state | {"uat": state["uat"] | {"active": False, "suspendedAt": timestamp(event.at)}}
    return state


GRANT = Subject([Granted, Revoked, Spent, GrantAdopted], _evolve_grant)
UAT = Subject([UatStarted, UatSuspended, UatAdopted], _evolve_uat)
