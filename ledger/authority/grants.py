"""What can happen to a grant and to the UAT lock: their events and their rules. `gate.py` has their states."""

from typing import cast

from xledger.ledger.adopted_file import FileAdopted
from xledger.ledger.authority.gate import (
    MINTED_VIA,
    Grant,
    GrantScope,
    Origin,
    Semantics,
    UatLock,
    UatState,
    campaign_of,
)
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject
from xledger.ledger.times import timestamp


@payload
class Granted(Payload):
    """`scope` holds only those keys of the grant's scope that are set."""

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


def never_locked() -> UatState:
    """The state before any campaign."""
    return UatState(schemaVersion=1, uat=None, activeGrantIds=[])


def scope_of(granted: Granted) -> GrantScope:
    """The grant's whole scope, with the keys that its event leaves out."""
    unbound = GrantScope(
        planRef=None,
        repo=None,
        branch=None,
        worktree=None,
        surfaces=[],
        operations=[],
        storyIds=[],
        issueIds=[],
        cohortId=None,
        contentDigest=None,
        parentPath=None,
        targetPath=None,
    )
    return cast(GrantScope, {**unbound, **granted.scope})


def require_unlocked(uat: UatState | None) -> None:
    """Under UAT no grant can be made or revoked, and no other campaign can start."""
    if campaign := campaign_of(uat):
        message = f"UAT campaign {campaign} is under way, so grants and campaigns cannot change."
        raise Refusal("authz-uat-deny", message, command("authz:uat-suspend", "--confirm"))


def revoke(grant: Grant | None, name: str) -> list[Payload]:
    if grant is None:
        raise Refusal("grant-not-found", f"There is no grant {name}.", command("authz:show"))
    return [] if grant["semantics"]["revokedAt"] else [Revoked()]


def spend(grant: Grant) -> list[Payload]:
    return [Spent()] if grant["semantics"]["singleUse"] and not grant["semantics"]["usedAt"] else []


def suspend(uat: UatState | None) -> list[Payload]:
    return [UatSuspended()] if campaign_of(uat) else []


def _origin(event: Event, via: str, reference: str | None = None) -> Origin:
    at = timestamp(event.at)
    return Origin(kind="operator-cli", actor=event.actor, mintedAt=at, mintedVia=via, eventRef=reference)


def _evolve_grant(grant: Grant | None, payload: Payload, event: Event) -> Grant | None:
    match payload:
        case GrantAdopted():
            return cast(Grant, dict(payload.state))
        case Granted():
            return Grant(
                schemaVersion=1,
                id=payload.grant,
                origin=_origin(event, MINTED_VIA, payload.template and f"template:{payload.template}"),
                scope=scope_of(payload),
                semantics=Semantics(
                    expiresAt=payload.expires_at, singleUse=payload.single_use, usedAt=None, revokedAt=None
                ),
            )
        case Revoked() if grant:
            return {**grant, "semantics": {**grant["semantics"], "revokedAt": timestamp(event.at)}}
        case Spent() if grant:
            return {**grant, "semantics": {**grant["semantics"], "usedAt": timestamp(event.at)}}
    return grant


def _evolve_uat(state: UatState | None, payload: Payload, event: Event) -> UatState | None:
    state = state or never_locked()
    match payload:
        case UatAdopted():
            return cast(UatState, dict(payload.state))
        case UatStarted():
            started = UatLock(
                active=True,
                campaignId=payload.campaign,
                startedAt=timestamp(event.at),
                startedBy=_origin(event, "xledger authz:uat-start"),
                suspendedAt=None,
                note=payload.note,
            )
            return {**state, "uat": started}
        case UatSuspended() if lock := state["uat"]:
            suspended: UatLock = {**lock, "active": False, "suspendedAt": timestamp(event.at)}
            return {**state, "uat": suspended}
    return state


GRANT = Subject([Granted, Revoked, Spent, GrantAdopted], _evolve_grant)
UAT = Subject([UatStarted, UatSuspended, UatAdopted], _evolve_uat)
