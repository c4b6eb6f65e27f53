"""The events of a scope's review stream. They have a stream of their own because they never change the brief."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Literal

from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Disowned, Subject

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


def line_of(command: str | Sequence[str]) -> str:
    return command if isinstance(command, str) else shlex.join(command)


@payload
class CommandRan(Bound):
    """A command that xledger ran and watched. A `command` that is a string was given to the shell.

    `items` has the key and the terms of each criterion that it was run for. An acceptance command has none.
    """

    TYPE = "evidence.ran"

    command: str | tuple[str, ...] = ""
    folder: str = ""
    """Where it ran, from the project's root."""
    items: tuple[tuple[str, str], ...] = ()
    exit_code: int | None = None
    """Null if it ran out of time."""
    duration_seconds: float = 0
    output_digest: str = ""
    output_tail: str = ""
    junit: str | None = None
    tests: tuple[tuple[str, str], ...] = ()
    """Each test that was named, and what the report said: `passed`, `failed`, `skipped` or `absent`."""
    before: tuple[str, int | None] | None = None
    """With `--fails-before`, the commit from before the work, and its exit code there if it ran to an end."""
    test_files: tuple[str, ...] = ()
    """The files that were laid over that commit."""
    leftovers: tuple[tuple[str, str], ...] = ()
    """The path and the digest of each new file that it left behind. Those are no part of the work."""
    fault: str | None = None
    """Why it shows nothing, whatever its exit code."""

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and not self.fault

    @property
    def line(self) -> str:
        return line_of(self.command)

    @property
    def asked(self) -> object:
        """The same for two runs if one repeats the other."""
        return self.line, self.folder, self.junit, [name for name, _ in self.tests], self.before is not None

    @property
    def failure(self) -> str:
        """Why it did not pass."""
        if self.exit_code is None:
            return "it ran out of time"
        return f"it exited {self.exit_code}" if self.exit_code else self.fault or ""

    def redacted(self) -> Payload:
        return self.but(command="", output_tail="")


@payload
class Decided(Payload):
    """A decision on how work goes on after the breaker tripped. `plan` is the digest of the plan at the time."""

    TYPE = "remediation.decided"

    decision: str
    reason: str | None
    plan: str
    replacement: str | None = None


@payload
class FindingsAdopted(Payload):
    """Deferred findings from a backlog that another tool kept: the id, the domain and the text of each."""

    TYPE = "backlog.adopted"

    findings: tuple[tuple[str, str, str], ...]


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


class Run(NamedTuple):
    ran: CommandRan
    event: Event


class Review(NamedTuple):
    """The state of a scope's review stream."""

    readiness: ReadinessRecorded | None = None
    built: bool = False
    latest: ReviewRecorded | None = None
    reviewed: Event | None = None
    """The event of the latest review."""
    builds: tuple[Event, ...] = ()
    """The events that recorded a build or a fix."""
    reports: frozenset[str] = frozenset()
    """The paths of the review reports, which do not count as part of the work."""
    acceptance: AcceptanceRan | None = None
    runs: Mapping[str, Run] = {}
    """The latest run for each criterion, by its key."""
    reviewed_runs: Mapping[str, Run] = {}
    """Those runs as they stood at the latest review."""
    given_up: Mapping[str, Run] = {}
    """For each criterion, the latest failed run that was followed by another command."""
    acceptance_runs: Mapping[str, Run] = {}
    """The latest run of each acceptance command."""
    leftovers: frozenset[tuple[str, str]] = frozenset()
    """The path and the digest of each file that a run has left behind."""
    reviewed_leftovers: frozenset[tuple[str, str]] = frozenset()
    """Those that were there for the latest reviewer to see."""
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
    def has_failed(self) -> bool:
        """Whether the latest review failed."""
        return self.latest is not None and self.latest.outcome == "failed"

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
    if isinstance(payload, BuildRecorded):
        review = review._replace(builds=(*review.builds, event))
    match payload:
        case CommandRan():
            return _ran(review, Run(payload, event))
        case ReadinessRecorded():
            return review._replace(readiness=payload)
        case BuildRecorded(phase="build"):
            return review._replace(built=not payload.fault, needs_fix=review.needs_fix and bool(payload.fault))
        case BuildRecorded(fault=None):
            return review._replace(needs_fix=False, fix=payload)
        case ReviewRecorded():
            seen = review._replace(reviewed=event, reviewed_leftovers=review.leftovers, reviewed_runs=review.runs)
            return _reviewed(seen, payload)
        case AcceptanceRan():
            return review._replace(acceptance=payload)
        case Decided() if not review.is_terminal:
            return review._replace(decision=payload)
        case FindingsAdopted():
            return review._replace(findings=tuple({e[0]: e for e in (*review.findings, *payload.findings)}.values()))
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


def _ran(review: Review, run: Run) -> Review:
    review = review._replace(leftovers=review.leftovers | {(path, digest) for path, digest in run.ran.leftovers})
    if not run.ran.items:
        return review._replace(acceptance_runs={**review.acceptance_runs, run.ran.line: run})
    runs = {key: run for key, _ in run.ran.items}
    failed = {key: each for key, each in review.runs.items() if key in runs and not each.ran.passed}
    given_up = {
        key: each
        for key, each in {**review.given_up, **failed}.items()
        if key not in runs or each.ran.asked != run.ran.asked
    }
    return review._replace(runs={**review.runs, **runs}, given_up=given_up)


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
        *(ReadinessRecorded, BuildRecorded, ReviewRecorded, AcceptanceRan, Decided, FindingClosed, FindingsAdopted),
        *(CommandRan, Authorized, Voided, DriveStarted, DriveStopped, Disowned),
    ],
    _evolve,
)
