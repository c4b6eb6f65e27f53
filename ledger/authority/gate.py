"""Whether a person has allowed an operation. `authz:check` and the hook both ask here."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from xledger.ledger.authority.persons import is_human_origin
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.globs import matches_any
from xledger.ledger.formats.paths import stem_of
from xledger.ledger.times import EPOCH, instant

RELEASES = ("release-cut", "release-publish", "release-rollback")
DECOMPOSE = "scope.decompose.apply.structural"
OPERATIONS = ("edit", "push", "pr", "merge", "settings", "deployment", "issue_mutation", *RELEASES, DECOMPOSE)
MINTED_VIA = "xledger authz:grant"

_FAULTS = {
    "authz-grant-origin-reject": "does not come from a person",
    "authz-grant-unsigned": "is not signed by an allowed signer",
    "authz-grant-revoked": "was revoked",
    "authz-grant-single-use-spent": "has been spent",
    "authz-grant-expired": "has expired",
}


class Request(NamedTuple):
    """An operation and its circumstances. A grant that is bound to one of these needs it stated."""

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
    grant: Object | None = None

    @property
    def allowed(self) -> bool:
        return self.code == "authz-allow"

    def refusal(self, request: Request, campaign: str | None) -> Refusal:
        fix = command("authz:uat-suspend", "--confirm")
        if campaign is None and request.operation in RELEASES:
            template = ("--template", request.operation, "--target", request.surface or "VERSION")
            fix = command("authz:grant", *template, "--single-use", "--confirm")
        elif campaign is None:
            bound = ["--surfaces", request.surface] if request.surface else []
            fix = command("authz:grant", "--operations", request.operation, *bound, "--expires", "1h", "--confirm")
        return Refusal(self.code, self.message, f"A person must run: {fix}")


def campaign_of(uat: Object | None) -> str | None:
    """The UAT campaign that is under way."""
    lock = uat and uat["uat"]
    return str(lock["campaignId"]) if lock and lock["active"] and is_human_origin(lock["startedBy"]) else None


def fault(grant: Object, now: datetime) -> str | None:
    """Why the grant counts for nothing."""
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


def in_force(grants: Sequence[Object], uat: Object | None) -> list[Object]:
    """Directive's state file can list the only grants that count. It says nothing of those made since."""
    listed = uat["activeGrantIds"] if uat else []
    return [
        each for each in grants if not listed or each["id"] in listed or each["origin"].get("mintedVia") == MINTED_VIA
    ]


def decide(grants: Sequence[Object], uat: Object | None, request: Request, now: datetime) -> Decision:
    campaign, payload = campaign_of(uat), " of ".join(filter(None, (request.operation, request.surface)))
    named = [each for each in in_force(grants, uat) if _names(each["scope"], request.operation)]
    covering = [each for each in named if _unmet(each["scope"], request, campaign) is None]
    # A grant that lasts goes first, so that one that can be used once is not spent for nothing.
    for grant in sorted(covering, key=lambda each: each["semantics"]["singleUse"]):
        if fault(grant, now) is None:
            return Decision("authz-allow", f"Grant {grant['id']} allows {payload}.", grant)
    locked = f"UAT campaign {campaign} is under way. " if campaign else ""
    if covering:
        code = fault(covering[-1], now) or ""
        return Decision(code, f"{locked}Grant {covering[-1]['id']} for {payload} {_FAULTS[code]}.")
    if usable := [each for each in named if fault(each, now) is None]:
        unmet = _unmet(usable[-1]["scope"], request, campaign)
        return Decision(
            "authz-grant-scope-deny", f"{locked}Grant {usable[-1]['id']} does not allow {payload}: {unmet}."
        )
    return Decision("authz-uat-deny" if campaign else "authz-grant-missing", f"{locked}No grant allows {payload}.")


def _names(scope: Object, operation: str) -> bool:
    return operation in scope["operations"] or (operation in RELEASES and "deployment" in scope["operations"])


def _unmet(scope: Object, request: Request, campaign: str | None) -> str | None:
    if campaign and not scope["cohortId"]:
        return "it names no fix cohort"
    if scope["surfaces"] and not (request.surface and matches_any(request.surface, scope["surfaces"])):
        return f"it is for {', '.join(scope['surfaces'])}"
    stated = {
        "repo": request.repo,
        "branch": request.branch,
        "worktree": request.worktree,
        "contentDigest": request.digest,
    }
    for key, value in stated.items():
        if scope[key] and scope[key] != value:
            return f"its {key} is {scope[key]}"
    if request.operation == DECOMPOSE and not scope["contentDigest"]:
        return "it is not bound to a draft's digest"
    if scope.get("parentPath") and request.work and stem_of(scope["parentPath"]) not in request.work:
        return f"its parentPath is {scope['parentPath']}"
    plans = [stem_of(scope["planRef"])] if scope["planRef"] else []
    for key, bound in (("planRef", plans), ("storyIds", scope["storyIds"]), ("issueIds", scope["issueIds"])):
        if bound and set(map(str, bound)).isdisjoint(request.work):
            return f"its {key} is {', '.join(map(str, bound))}"
    return None
