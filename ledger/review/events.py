"""The events of a scope's review stream. They have a stream of their own because they never change the brief."""

from typing import Literal, NamedTuple

from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject

CONTINUE, SPLIT, STOP = DECISIONS = ("continue-fix", "split-required", "stop-escalate")


@payload
class ReadinessRecorded(Payload):
    """A verdict on whether the scope can be built. `plan` is the digest of the plan that was judged."""

    TYPE = "readiness.recorded"

    verdict: str
    gaps: list[str]
    surfaces: list[str]
    plan: str = ""
    seconds: float | None = None


@payload
class BuildRecorded(Payload):
    """A build or a fix. `fault`, if set, says why it is unfinished. `commit` is where HEAD stood."""

    TYPE = "build.recorded"

    phase: Literal["build", "fix"]
    surfaces: dict[str, str]
    fault: str | None = None
    commit: str = ""
    seconds: float | None = None


@payload
class Bound(Payload):
    """An event that is bound to the work as it stood. `diff` is a digest of all that differed from commit `base`."""

    commit: str = ""
    base: str = ""
    diff: str = ""


@payload
class ReviewRecorded(Bound):
    """A review of the work. It is `unverified` if the reviewing itself went wrong, and `fault` then says how.

    `report` is the path of the report's file, which is left out of the diff.
    """

    TYPE = "review.recorded"

    outcome: Literal["passed", "failed", "unverified"] = "unverified"
    fault: str | None = None
    blocking: int | None = None
    blocking_items: tuple[str, ...] = ()
    fingerprint: str = ""
    deferred: tuple[tuple[str, str, str], ...] = ()
    """The id, the domain and the text of each finding."""
    report: str | None = None
    source: str = ""
    """A digest of the report file's content and mtime, to notice its reuse. Empty unless the report has a `ts`."""
    plan: str = ""
    seconds: float | None = None


@payload
class AcceptanceRan(Bound):
    """A run of the acceptance commands. `results` has each with its exit code, which is null if it ran out of time."""

    TYPE = "acceptance.ran"

    results: tuple[tuple[str, int | None], ...] = ()
    seconds: float | None = None

    @property
    def passed(self) -> bool:
        return all(code == 0 for _, code in self.results)


@payload
class Decided(Payload):
    """A decision on how work goes on after the breaker tripped. `plan` is the digest of the plan at the time."""

    TYPE = "remediation.decided"

    decision: str
    reason: str | None
    plan: str
    replacement: str | None = None


@payload
class FindingClosed(Payload):
    """A deferred finding leaves the backlog."""

    TYPE = "finding.closed"

    finding: str
    reason: str | None


@payload
class Authorized(Payload):
    """The milestone's tasks may start. `plan` is one digest of the milestone's plan and each task's plan."""

    TYPE = "milestone.authorized"

    plan: str
    reason: str | None


@payload
class Voided(Payload):
    """The milestone must be authorised again."""

    TYPE = "milestone.voided"

    reason: str


@payload
class DriveStarted(Payload):
    """A run of `drive` began. Unless it is `resumed`, the count of passes starts again."""

    TYPE = "drive.started"

    resumed: bool
    rebuild: bool


@payload
class DriveStopped(Payload):
    """A run of `drive` ended, with this exit code."""

    TYPE = "drive.stopped"

    exit_code: int
    reason: str


class Review(NamedTuple):
    """The state of a scope's review stream."""

    readiness: ReadinessRecorded | None = None
    built: bool = False
    latest: ReviewRecorded | None = None
    reports: frozenset[str] = frozenset()
    """The paths of the review reports, which do not count as part of the work."""
    acceptance: AcceptanceRan | None = None
    failures: int = 0
    """How many reviews have failed since the last one that passed."""
    parties: frozenset[str | None] = frozenset()
    """The actors and sessions that have built or reviewed since the last review that passed."""
    decision: Decided | None = None
    findings: tuple[tuple[str, str, str], ...] = ()
    """The id, the domain and the text of each deferred finding that is still open."""
    authorized: str | None = None
    """For a milestone, the digest of the plan that was authorised."""
    fingerprints: tuple[str, ...] = ()
    """The fingerprint of each failed review in this drive."""
    needs_fix: bool = False
    fix: BuildRecorded | None = None
    """The fix that no review has followed yet."""
    stopped: DriveStopped | None = None

    @property
    def is_terminal(self) -> bool:
        """Whether a decision to split or to stop has ended the work."""
        return self.decision is not None and self.decision.decision != CONTINUE


def stream_of(scope: str) -> str:
    return f"review/{scope}"


def _evolve(state: Review | None, payload: Payload, event: Event) -> Review:
    review = state or Review()
    if isinstance(payload, BuildRecorded | ReviewRecorded):
        review = review._replace(parties=review.parties | {event.actor, event.session})
    match payload:
        case ReadinessRecorded():
            return review._replace(readiness=payload)
        case BuildRecorded(phase="build"):
            return review._replace(built=not payload.fault, needs_fix=review.needs_fix and bool(payload.fault))
        case BuildRecorded(fault=None):
            return review._replace(needs_fix=False, fix=payload)
        case ReviewRecorded():
            return _reviewed(review, payload)
        case AcceptanceRan():
            return review._replace(acceptance=payload)
        case Decided() if not review.is_terminal:
            return review._replace(decision=payload)
        case FindingClosed():
            return review._replace(findings=tuple(each for each in review.findings if each[0] != payload.finding))
        case Authorized() | Voided():
            return review._replace(authorized=payload.plan if isinstance(payload, Authorized) else None)
        case DriveStarted():
            review = review._replace(stopped=None, built=review.built and not payload.rebuild)
            return review if payload.resumed else review._replace(fingerprints=(), needs_fix=False, fix=None)
        case DriveStopped():
            return review._replace(stopped=payload)
    return review


def _reviewed(review: Review, payload: ReviewRecorded) -> Review:
    findings = {each[0]: each for each in (*payload.deferred, *review.findings)}
    reports = review.reports | ({payload.report} if payload.report else set())
    review = review._replace(latest=payload, findings=tuple(findings.values()), reports=reports, fix=None)
    if payload.outcome == "failed":
        fingerprints = (*review.fingerprints, payload.fingerprint)
        return review._replace(failures=review.failures + 1, fingerprints=fingerprints, needs_fix=True)
    if payload.outcome == "passed":
        decision = review.decision if review.is_terminal else None
        return review._replace(failures=0, parties=frozenset(), decision=decision, fingerprints=(), needs_fix=False)
    return review


REVIEW = Subject(
    [
        *(ReadinessRecorded, BuildRecorded, ReviewRecorded, AcceptanceRan, Decided, FindingClosed),
        *(Authorized, Voided, DriveStarted, DriveStopped),
    ],
    _evolve,
)
