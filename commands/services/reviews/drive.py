"""The review loop. All that it knows is in the ledger, so it can be killed anywhere and resumed."""

import os
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from xledger.commands.adapters import git, processes
from xledger.commands.cli import output
from xledger.commands.old.acts import Acts
from xledger.commands.old.call import Call
from xledger.commands.services import user_commands, work_digest
from xledger.ledger.errors import BadUsage, LedgerError, Refusal, command
from xledger.ledger.formats import cohorte
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.review import drive
from xledger.ledger.review.events import (
    BuildRecorded,
    DriveStarted,
    DriveStopped,
    ReadinessRecorded,
    Review,
    ReviewRecorded,
)
from xledger.ledger.scope import transitions
from xledger.ledger.scope.criteria import meaning
from xledger.ledger.scope.state import Scope
from xledger.ledger.wording import first_few

Report = ReadinessRecorded | BuildRecorded | ReviewRecorded

_BLOCKED = "drive stopped: "
_STOPS = {"not-ready": drive.NOT_READY, "decision-needed": drive.STUCK, "terminal-decision": drive.STUCK}


class Plan(NamedTuple):
    commands: dict[str, list[str]]
    """By phase. With no build, that phase is skipped."""
    ceiling: int
    limit: float


class Driver:
    def __init__(self, call: Call, name: str, plan: Plan) -> None:
        self.call, self.name, self.plan = call, name, plan
        self.log = f"{processes.LOGS}/{name}.drive.log"
        self.review = Review()
        self.phases: list[dict[str, object]] = []

    def start(self, *, resume: bool, rebuild: bool) -> None:
        with self.call.acts() as acts:
            scope, review = acts.load(self.name), acts.review(self.name)
            if resume and drive.pass_of(review) > self.plan.ceiling:
                message = f"{self.name} has reached pass {drive.pass_of(review)}, which is above --max."
                raise BadUsage("bad-usage", message, "Raise --max.")
            if scope.folder != "active":
                acts.briefs.apply(self.name, acts.activate(scope, "drive"))
            elif scope.status == "blocked":
                if not acts.why_blocked(self.name).startswith(_BLOCKED):
                    raise Refusal("blocked", f"{self.name} is blocked.", command("scope:unblock", self.name))
                acts.briefs.apply(self.name, transitions.unblock(scope, "drive"))
            self._record(acts, scope, DriveStarted(resume, rebuild))
            if not resume and (dirty := work_digest.changed(acts.project)):
                output.show_warning(f"The first fix will also commit {', '.join(first_few(dirty, 5))}.")
            latest = review.latest
            is_done = (
                resume and not rebuild and latest and latest.outcome == "passed" and latest.plan == meaning(scope.brief)
            )
            if is_done and latest and work_digest.is_current(acts.project, review.reports, latest):
                self._stop(acts, DriveStopped(drive.CLEAN, "Its review has passed already."))

    def run(self) -> DriveStopped:
        try:
            while self.review.stopped is None:
                self._commit_fix()
                phase = drive.phase_due(self.review, builds="build" in self.plan.commands)
                self._phase(phase)
        except LedgerError as error:
            stop = DriveStopped(drive.NO_VERDICT, f"{error.message} Fix: {error.fix}")
            with suppress(LedgerError), self.call.acts() as acts:
                self._stop(acts, stop)
            return stop
        return self.review.stopped

    def _phase(self, phase: str) -> None:
        """Its result and the stop that follows from it are recorded together."""
        number = drive.pass_of(self.review)
        with self.call.reading() as project:
            watch = work_digest.Watch(project, self.review.reports) if phase == "review" else None
        payload = self._attempt(phase, number)
        with self.call.acts() as acts:
            transitions.require_folder(scope := acts.load(self.name), "drive", "active")
            if isinstance(payload, ReviewRecorded) and watch:
                payload = replace(payload, **watch.binding(acts.project), plan=meaning(scope.brief))
            elif isinstance(payload, BuildRecorded):
                payload = replace(payload, commit=git.head(self.call.checkout))
            else:
                payload = replace(payload, plan=meaning(scope.brief))
            self._record(acts, scope, payload)
        result = (
            getattr(payload, "fault", None) or getattr(payload, "outcome", None) or getattr(payload, "verdict", "done")
        )
        self.phases.append({"phase": phase, "pass": number, "result": result, "seconds": payload.seconds})
        output.print_text(f"pass {number} {phase}: {result}", sys.stderr)

    def _record(self, acts: Acts, scope: Scope, payload: Report | DriveStarted) -> None:
        self.review = acts.record_review(scope, payload)
        stop = drive.stop_after(self.review, payload)
        try:
            acts.require_workable(scope)
        except Refusal as refusal:
            stop = stop or DriveStopped(_STOPS[refusal.code], f"{refusal.message} Fix: {refusal.fix}")
        if stop := stop or drive.stop_at_ceiling(self.review, self.plan.ceiling):
            self._stop(acts, stop)

    def _stop(self, acts: Acts, stop: DriveStopped) -> None:
        scope = acts.briefs.load(self.name)
        if stop.exit_code and scope.folder == "active":
            acts.briefs.apply(self.name, transitions.block(scope, _BLOCKED + stop.reason))
        self.review = acts.record_review(scope, stop)

    def _attempt(self, phase: str, number: int) -> Report:
        """A phase that is silent or runs out of time is tried once more."""
        seconds = 0.0
        for _ in range(2):
            ran, content = self._run(phase, number)
            seconds += ran.seconds
            if ran.code is not None and content.strip():
                return replace(_report(phase, content, ran.code), seconds=seconds)
        cause = (
            f"wrote no report (exit {ran.code})" if ran.code is not None else f"ran past {self.plan.limit:g} seconds"
        )
        return replace(_failure(phase, f"tried twice, it {cause}"), seconds=seconds)

    def _run(self, phase: str, number: int) -> tuple[processes.Ran, bytes]:
        call, latest = self.call, self.review.latest
        with tempfile.TemporaryDirectory() as folder:
            report, findings = (os.path.join(folder, name) for name in ("report.json", "findings.txt"))
            with open(findings, "w", encoding="utf-8") as file:
                file.writelines(f"{item}\n" for item in (latest.blocking_items if latest else ()))
            variables = {"SCOPE": self.name, "REPORT": report, "PHASE": phase, "PASS": number, "FINDINGS": findings}
            variables["WRITER_TOKEN"] = "" if phase == "review" else call.writer_token or ""
            environment = {f"XLEDGER_{key}": str(value) for key, value in variables.items()}
            environment |= {"DEFT_SESSION_ID": call.session} if call.session else {}
            try:
                ran = user_commands.run(call.caller, self.plan.commands[phase], self.log, self.plan.limit, environment)
            except OSError as error:
                raise BadUsage("cannot-run", f"Cannot run the {phase}: {error}.", f"Correct --{phase}.") from None
            if not os.path.isfile(report):
                return ran, b""
            with open(report, "rb") as written:
                return ran, written.read(cohorte.MAX_BYTES + 1)

    def _commit_fix(self) -> None:
        """A fix is recorded first, so where HEAD has not moved since, its commit is still due."""
        checkout, fix = self.call.checkout, self.review.fix
        if fix and fix.commit == git.head(checkout):
            message = f"loop({self.name}): fix pass {len(self.review.fingerprints)}"
            for args in (("add", "--all", "."), ("commit", "--quiet", "--allow-empty", "--message", message)):
                if user_commands.run(self.call.caller, ["git", *args], self.log, self.plan.limit).code != 0:
                    raise Refusal("commit-failed", "Git could not commit the fix.", f"See {self.log}, then --resume.")


def _report(phase: str, content: bytes, code: int) -> Report:
    """A reviewer may exit non-zero over its findings, but nothing else from a command that failed is believed."""
    try:
        text = cohorte.decode(content)
        if phase != "review" and cohorte.is_not_ready(text):
            return cohorte.readiness(text)
        payload = cohorte.review(text) if phase == "review" else cohorte.build(text)
    except Unreadable as cause:
        return _failure(phase, f"its report is unusable ({cause})")
    if code and not payload.fault and not getattr(payload, "blocking", 0):
        return _failure(phase, f"it exited with {code}")
    return (
        payload if isinstance(payload, ReviewRecorded) else replace(payload, phase="fix" if phase == "fix" else "build")
    )


def _failure(phase: str, fault: str) -> BuildRecorded | ReviewRecorded:
    if phase == "review":
        return ReviewRecorded(fault=fault)
    return BuildRecorded("fix" if phase == "fix" else "build", {}, fault)
