"""Recording cohorte's reports on a scope: its readiness, a build or a fix, and a review."""

import os
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from xledger.commands.adapters import git
from xledger.commands.adapters.caller import Caller
from xledger.commands.services import work_digest
from xledger.commands.services.scopes.lifecycle import require
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.scopes.review_stream import add_to_review, review_of
from xledger.commands.services.service import require_seconds, service
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.digest import digest
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats import cohorte
from xledger.ledger.formats.exact_json import Object, Unreadable
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.review import gate, reports
from xledger.ledger.review.events import BuildRecorded, ReadinessRecorded, Review, ReviewRecorded
from xledger.ledger.scope.criteria import meaning
from xledger.ledger.scope.state import Scope
from xledger.ledger.scope.transitions import require_folder
from xledger.projections.read import scopes

P = TypeVar("P", ReadinessRecorded, BuildRecorded, ReviewRecorded)


class Report(NamedTuple):
    content: bytes
    path: str | None = None
    """The file that it was read from, if any. A relative path starts at the working directory."""


class RecordedReadiness(NamedTuple):
    scope: str
    verdict: str
    gaps: list[str]

    def as_json(self) -> Object:
        return self._asdict()


class RecordedBuild(NamedTuple):
    scope: str
    phase: str
    fault: str | None
    """Why it does not count as finished."""

    def as_json(self) -> Object:
        return {"scope": self.scope, "phase": self.phase, "finished": not self.fault, "fault": self.fault}


class RecordedReview(NamedTuple):
    scope: str
    review: ReviewRecorded
    failures: int
    """How many reviews have failed since the last one that passed."""
    decision_needed: bool

    def as_json(self) -> Object:
        return {
            "outcome": self.review.outcome,
            "fault": self.review.fault,
            "blocking": self.review.blocking,
            "fingerprint": self.review.fingerprint,
            "scope": self.scope,
            "deferred": len(self.review.deferred),
            "failures": self.failures,
            "decision_needed": self.decision_needed,
        }


@service
def record_readiness(
    caller: Caller, reference: str, report: Report, *, seconds: float | None = None
) -> RecordedReadiness:
    with write(caller, "readiness:record") as work:
        scope = load(work, reference)
        require(work, "readiness:record", scope)
        readiness = _parse(work, scope, report, reports.readiness, seconds)
        add_to_review(work, scope, readiness.but(plan=meaning(scope.brief)))
    return RecordedReadiness(scope.name, readiness.verdict, readiness.gaps)


@service
def record_build(caller: Caller, reference: str, report: Report, *, seconds: float | None = None) -> RecordedBuild:
    with write(caller, "build:record") as work:
        scope = load(work, reference)
        require(work, "build:record", scope, partial(require_folder, verb="record a build of", needed="active"))
        build = _parse(work, scope, report, reports.build, seconds)
        add_to_review(work, scope, build.but(commit=git.head(work.checkout)))
    return RecordedBuild(scope.name, build.phase, build.fault)


@service
def record_review(
    caller: Caller, reference: str, report: Report | None, *, seconds: float | None = None, timed_out: bool = False
) -> RecordedReview:
    """With `timed_out`, the review is recorded as unverified, and any report is ignored."""
    if timed_out:
        report = Report(b"")
    if report is None:
        raise BadUsage("bad-usage", "No report was given.", "Give the reviewer's report, or say that it timed out.")
    with write(caller, "review:record") as work:
        scope = load(work, reference)
        # Work that was completed by hand can still be reviewed, so that it can then be completed through the gates.
        folder = "completed" if scope.folder == "completed" else "active"
        require(work, "review:record", scope, partial(require_folder, verb="review", needed=folder))
        earlier = review_of(work, scope)
        review = _bind(work, scope, _parse(work, scope, report, reports.review, seconds), report, earlier)
        if timed_out:
            review = review.but(fault="the reviewer ran out of time")
        gate.require_new_report(earlier, review)
        state = add_to_review(work, scope, review)
        decision_needed = work.policy["remediationBreaker"] and gate.is_tripped(scope, state)
    return RecordedReview(scope.name, review, state.failures, decision_needed)


def _parse(work: UnitOfWork, scope: Scope, report: Report, parse: Callable[[str], P], seconds: float | None) -> P:
    """The report's event. `seconds`, if given, replaces the time that the report states."""
    require_seconds(seconds, "duration")
    try:
        text = cohorte.decode(report.content)
        payload = parse(text)
    except Unreadable as cause:
        fix = "Give cohorte's JSON for this phase. docs/reviews.md has the shapes."
        raise BadUsage("bad-report", f"The report is unusable: {cause}.", fix) from None
    _require_about(work, scope, text)
    return payload if seconds is None else payload.but(seconds=seconds)


def _require_about(work: UnitOfWork, scope: Scope, text: str) -> None:
    if feature := cohorte.feature_of(text):
        matches = [*scopes.with_plan_id(work.db, feature), *scopes.with_part(work.db, feature)]
        reports.require_about(scope, feature, matches)


def _bind(work: UnitOfWork, scope: Scope, review: ReviewRecorded, report: Report, earlier: Review) -> ReviewRecorded:
    """Bind the review to the work and the plan as they stand. The report's own file is no part of the work."""
    file = os.path.abspath(report.path) if report.path and os.path.isfile(report.path) else None
    in_project = file and work.checkout.inside(file)
    bound = work_digest.Work(work.project).binding(earlier._replace(reports=earlier.reports | {in_project or ""}))
    work_digest.require_work_is_here(work.project, scope, bound)
    source = _source_digest(file, report.content) if file else ""
    return review.but(**bound, report=in_project, source=source, plan=meaning(scope.brief))


def _source_digest(file: str, content: bytes) -> str:
    """Identifies one writing of a report file, so that its reuse is noticed. Only a report with a `ts` has one."""
    if b'"ts"' not in content:
        return ""
    return digest(b"%d %b" % (os.stat(file).st_mtime_ns, content))[:32]
