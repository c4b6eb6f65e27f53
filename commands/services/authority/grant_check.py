"""Asking for a person's authority, and putting the answer on record."""

from datetime import datetime

from xledger.commands.adapters import git
from xledger.commands.services import signatures
from xledger.commands.work.changes import Changes
from xledger.commands.work.local import local_events, snapshots
from xledger.commands.work.project import Project
from xledger.ledger.authority import gate, grants
from xledger.ledger.authority.gate import Decision, Request
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.signal.events import Checked


def check(work: Changes, requests: list[Request], bypass: str | None = None) -> tuple[Request, Decision]:
    """Allow all of the requests, spending single-use grants, or deny one and spend nothing.

    `bypass` names a variable that stands in for a grant. Returns the last request that was judged.
    """
    project = work.project
    known, uat = with_signers(project, work.now), snapshots.uat(project)
    campaign = gate.campaign_of(uat)
    repo = git.origin(work.checkout) if any(each["scope"]["repo"] for each in known) else None
    branch = git.branch(work.checkout)
    answers, bypass = [], None if signatures.allowed_signers(project) else bypass
    for asked in requests:
        request = asked._replace(worktree=work.checkout.root, branch=asked.branch or branch, repo=asked.repo or repo)
        bypassed = Decision("authz-allow", f"{bypass}=1 allows {request.operation}.")
        answers.append((request, bypassed if bypass and not campaign else gate.decide(known, uat, request, work.now)))
    answers = [answer for answer in answers if not answer[1].allowed][:1] or answers
    for request, decision in answers:
        if decision.grant:
            stream = snapshots.shared_stream(project, "grant", decision.grant["id"])
            local_events.record(work, stream, grants.spend(work.stream(stream).state or decision.grant))
        local_events.signal(work, Checked(_row(request, decision, campaign)))
    return answers[-1]


def with_signers(project: Project, now: datetime) -> list[Object]:
    """Every grant, with who signed it. Only those that could still count are checked."""
    required, found = bool(signatures.allowed_signers(project)), []
    for grant in snapshots.shared(project, "grant"):
        name = None
        if required and gate.fault(grant, now) is None:
            name = signatures.approver(
                project, next(iter(project.stream(snapshots.shared_stream(project, "grant", grant["id"]))))
            )
        found.append(grant | {"signedBy": name, "signatureRequired": required})
    return found


def _row(request: Request, decision: Decision, campaign: str | None) -> dict[str, object]:
    return {
        "humanApprovalRef": decision.grant and decision.grant["id"],
        "approvedScope": decision.grant and decision.grant["scope"],
        "attemptedOp": request.operation,
        "path": request.surface,
        "result": "allow" if decision.allowed else "deny",
        "code": decision.code,
        "message": decision.message,
        "campaignId": campaign,
    }
