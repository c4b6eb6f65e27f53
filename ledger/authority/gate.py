"""The states of a grant and of the UAT lock, and what they allow. `authz:check` and the hook both ask here.

Each state has the shape of Directive's file for the same thing.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NotRequired, TypedDict

from xledger.ledger.authority.persons import is_human_origin
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.globs import matches_any
from xledger.ledger.formats.paths import stem_of
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.times import EPOCH, instant

RELEASES = ("release-cut", "release-publish", "release-rollback")
DECOMPOSE = "scope.decompose.apply.structural"
OPERATIONS = ("edit", "push", "pr", "merge", "settings", "deployment", "issue_mutation", *RELEASES, DECOMPOSE)
MINTED_VIA = "xledger authz:grant"
"""In a grant's origin, this tells one that xledger made from one that it adopted."""

_ALLOW = "authz-allow"
FAULTS = {
    "authz-grant-origin-reject": "does not come from a person",
    "authz-grant-unsigned": "is not signed by an allowed signer",
    "authz-grant-revoked": "was revoked",
    "authz-grant-single-use-spent": "has been spent",
    "authz-grant-expired": "has expired",
}


class Origin(TypedDict, total=False):
    """Who made a grant or started a campaign. An adopted file may lack any of these."""

    kind: str
    actor: str | None
    mintedAt: str
    mintedVia: str
    eventRef: str | None


class GrantScope(TypedDict):
    """The operations that a grant allows. Each other key that is set binds it to one circumstance."""

    planRef: str | None
    repo: str | None
    branch: str | None
    worktree: str | None
    surfaces: list[str]
    operations: list[str]
    storyIds: list[str]
    issueIds: list[int]
    cohortId: str | None
    contentDigest: str | None
    parentPath: NotRequired[str | None]
    targetPath: NotRequired[str | None]


class Semantics(TypedDict):
    expiresAt: str | None
    singleUse: bool
    usedAt: str | None
    revokedAt: str | None


class Grant(TypedDict):
    schemaVersion: int
    id: str
    origin: Origin
    scope: GrantScope
    semantics: Semantics
    # These two are not stored. They depend on today's policy, so they are added when the grant is read.
    signedBy: NotRequired[str | None]
    signatureRequired: NotRequired[bool]


class UatLock(TypedDict):
    active: bool
    campaignId: str
    startedBy: Origin
    startedAt: NotRequired[str]
    suspendedAt: NotRequired[str | None]
    note: NotRequired[str | None]


class UatState(TypedDict):
    schemaVersion: int
    uat: UatLock | None
    activeGrantIds: list[str]


class Request(NamedTuple):
    """An operation and its circumstances. A grant that is bound to a circumstance counts only if it is stated here."""

    operation: str
    surface: str | None = None
    """A path, or the version to release."""
    repo: str | None = None
    branch: str | None = None
    worktree: str | None = None
    work: Sequence[str] = ()
    """The plans, stories and issues that this is part of."""
    digest: str | None = None


class Decision(NamedTuple):
    code: str
    message: str
    grant: Grant | None = None
    """The grant that allows the request. There is none if it is denied, or if a variable allows it."""

    @property
    def allowed(self) -> bool:
        return self.code == _ALLOW

    def refusal(self, request: Request, campaign: str | None) -> Refusal:
        return Refusal(self.code, self.message, f"A person must run: {_command_to_allow(request, campaign)}")


def campaign_of(uat: UatState | None) -> str | None:
    """The UAT campaign that is under way, if any. One that no person started does not count."""
    lock = uat["uat"] if uat else None
    if lock and lock["active"] and is_human_origin(lock["startedBy"]):
        return str(lock["campaignId"])
    return None


def fault(grant: Grant, now: datetime) -> str | None:
    """The error code that says why the grant cannot be used at all, or None if it can."""
    semantics = grant["semantics"]
    if not is_human_origin(grant["origin"]):
        return "authz-grant-origin-reject"
    if semantics["revokedAt"]:
        return "authz-grant-revoked"
    if semantics["singleUse"] and semantics["usedAt"]:
        return "authz-grant-single-use-spent"
    if semantics["expiresAt"] and now >= (instant(semantics["expiresAt"]) or EPOCH):
        return "authz-grant-expired"
    if grant.get("signatureRequired") and not grant["signedBy"]:
        return "authz-grant-unsigned"
    return None


def in_force(grants: Sequence[Grant], uat: UatState | None) -> list[Grant]:
    """If Directive's state file lists grants, other adopted ones do not count. Those that xledger made still do."""
    listed = uat["activeGrantIds"] if uat else []
    if not listed:
        return list(grants)
    return [each for each in grants if each["id"] in listed or each["origin"].get("mintedVia") == MINTED_VIA]


def decide_all(
    grants: Sequence[Grant],
    uat: UatState | None,
    requests: Sequence[Request],
    now: datetime,
    *,
    bypass: str | None = None,
    signatures_required: bool = False,
) -> list[tuple[Request, Decision]]:
    """Every request with the decision that allows it or, if any is denied, only the first denial.

    So a call that is denied in part spends no grant. `bypass` names a variable that is set to stand in for a grant.
    It may not do so under UAT, or where grants must be signed.
    """
    if bypass and not signatures_required and not campaign_of(uat):
        return [(each, Decision(_ALLOW, f"{bypass}=1 allows {each.operation}.")) for each in requests]
    answers = [(each, decide(grants, uat, each, now)) for each in requests]
    denials = [(request, decision) for request, decision in answers if not decision.allowed]
    return denials[:1] or answers


def decide(grants: Sequence[Grant], uat: UatState | None, request: Request, now: datetime) -> Decision:
    """Allow one request, or else explain the grant that came nearest to allowing it."""
    campaign = campaign_of(uat)
    asked = f"{request.operation} of {request.surface}" if request.surface else request.operation
    for_operation = [each for each in in_force(grants, uat) if _has_operation(each["scope"], request.operation)]
    covering = [each for each in for_operation if _mismatch(each["scope"], request, campaign) is None]
    # Lasting grants are tried first, so that a single-use one is not spent for nothing.
    for grant in sorted(covering, key=lambda each: each["semantics"]["singleUse"]):
        if fault(grant, now) is None:
            return Decision(_ALLOW, f"Grant {grant['id']} allows {asked}.", grant)

    locked = f"UAT campaign {campaign} is under way. " if campaign else ""
    if covering and (code := fault(covering[-1], now)):
        return Decision(code, f"{locked}Grant {covering[-1]['id']} for {asked} {FAULTS[code]}.")
    if usable := [each for each in for_operation if fault(each, now) is None]:
        cause = _mismatch(usable[-1]["scope"], request, campaign)
        return Decision("authz-grant-scope-deny", f"{locked}Grant {usable[-1]['id']} does not allow {asked}: {cause}.")
    return Decision("authz-uat-deny" if campaign else "authz-grant-missing", f"{locked}No grant allows {asked}.")


def _has_operation(scope: GrantScope, operation: str) -> bool:
    """A grant of `deployment` covers the release operations too."""
    return operation in scope["operations"] or (operation in RELEASES and "deployment" in scope["operations"])


def _mismatch(scope: GrantScope, request: Request, campaign: str | None) -> str | None:
    """Why a grant with this scope does not cover the request's circumstances, or None if it does."""
    if campaign and not scope["cohortId"]:
        return "it names no fix cohort"
    if scope["surfaces"] and not (request.surface and matches_any(request.surface, scope["surfaces"])):
        return f"it is for {', '.join(scope['surfaces'])}"
    for key, bound, stated in (
        ("repo", scope["repo"], request.repo),
        ("branch", scope["branch"], request.branch),
        ("worktree", scope["worktree"], request.worktree),
        ("contentDigest", scope["contentDigest"], request.digest),
    ):
        if bound and bound != stated:
            return f"its {key} is {bound}"
    if request.operation == DECOMPOSE and not scope["contentDigest"]:
        return "it is not bound to a draft's digest"
    return _work_mismatch(scope, request.work)


def _work_mismatch(scope: GrantScope, work: Sequence[str]) -> str | None:
    parent = scope.get("parentPath")
    if parent and work and stem_of(parent) not in work:
        return f"its parentPath is {parent}"
    for key, bound in (
        ("planRef", [stem_of(scope["planRef"])] if scope["planRef"] else []),
        ("storyIds", scope["storyIds"]),
        ("issueIds", [str(number) for number in scope["issueIds"]]),
    ):
        if bound and set(bound).isdisjoint(work):
            return f"its {key} is {', '.join(bound)}"
    return None


def _command_to_allow(request: Request, campaign: str | None) -> str:
    if campaign is not None:  # no grant can be made under UAT
        return command("authz:uat-suspend", "--confirm")
    if request.operation in RELEASES:
        template = ("--template", request.operation, "--target", request.surface or "VERSION")
        return command("authz:grant", *template, "--single-use", "--confirm")
    surfaces = ["--surfaces", request.surface] if request.surface else []
    return command("authz:grant", "--operations", request.operation, *surfaces, "--expires", "1h", "--confirm")
