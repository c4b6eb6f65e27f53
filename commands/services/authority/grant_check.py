"""Checking requests against the grants, within a unit of work. The answer goes on record.

The hook imports this module, so the services that open a unit of work of their own are in `grants.py`.
"""

from collections.abc import Sequence
from datetime import datetime

from xledger.commands.adapters import git
from xledger.commands.services import signatures
from xledger.commands.work.changes import Changes
from xledger.commands.work.local import local_events, snapshots
from xledger.commands.work.project import Project
from xledger.ledger.authority import gate, grants
from xledger.ledger.authority.gate import Decision, Grant, Request
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.signal.events import Checked


def check(
    work: Changes, requests: Sequence[Request], bypass: str | None = None, known: list[Grant] | None = None
) -> tuple[Request, Decision]:
    """Allow all of the requests and spend their single-use grants, or deny one and spend nothing.

    Returns the request that was denied, or else the last, with its decision. `gate.decide_all` explains `bypass`.
    `known` are the grants to ask, if not all that there are.
    """
    known, uat = with_signers(work.project, work.now) if known is None else known, snapshots.uat(work.project)
    answers = gate.decide_all(
        known,
        uat,
        _from_this_checkout(work, requests, known),
        work.now,
        bypass=bypass,
        signatures_required=bool(signatures.allowed_signers(work.project)),
    )
    for request, decision in answers:
        if decision.grant:
            stream = grant_stream(work.project, decision.grant["id"])
            local_events.record(work, stream, grants.spend(work.stream(stream).state or decision.grant))
        local_events.signal(work, Checked(_audit_row(request, decision, gate.campaign_of(uat))))
    return answers[-1]


def with_signers(project: Project, now: datetime, unspent: str | None = None) -> list[Grant]:
    """Every grant, with who signed it. A check runs `ssh-keygen`, so only grants that could be used are checked.

    The grant `unspent` is given as it was before its one use, for a second try at what it was spent on.
    """
    required = bool(signatures.allowed_signers(project))
    stored: list[Grant] = snapshots.shared(project, "grant")
    found: list[Grant] = []
    for grant in stored:
        signer = None
        if grant["id"] == unspent:
            grant["semantics"]["usedAt"] = None
        if required and gate.fault(grant, now) is None:
            first_event = next(iter(project.stream(grant_stream(project, grant["id"]))))
            signer = signatures.approver(first_event, signatures.allowed_signers(project))
        found.append({**grant, "signedBy": signer, "signatureRequired": required})
    return found


def grant_stream(project: Project, name: str) -> str:
    return snapshots.shared_stream(project, "grant", name)


def _from_this_checkout(work: Changes, requests: Sequence[Request], known: list[Grant]) -> list[Request]:
    """Fill in the worktree, and the branch and repository of each request that states none."""
    needs_repo = any(grant["scope"]["repo"] for grant in known)
    repo = git.origin(work.checkout) if needs_repo else None
    branch = git.branch(work.checkout)
    return [
        each._replace(worktree=work.checkout.root, branch=each.branch or branch, repo=each.repo or repo)
        for each in requests
    ]


def _audit_row(request: Request, decision: Decision, campaign: str | None) -> Object:
    return {
        "humanApprovalRef": decision.grant["id"] if decision.grant else None,
        "approvedScope": decision.grant["scope"] if decision.grant else None,
        "attemptedOp": request.operation,
        "path": request.surface,
        "result": "allow" if decision.allowed else "deny",
        "code": decision.code,
        "message": decision.message,
        "campaignId": campaign,
    }
