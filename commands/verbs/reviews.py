"""Recording cohorte's reports."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, BinaryIO, TypeVar

import click

from commands import diffs, git
from commands.acts import Acts
from commands.call import Call
from commands.output import Reply, counted
from commands.verb import scope_argument, verb
from ledger.errors import BadUsage, Refusal
from ledger.formats import cohorte
from ledger.formats.exact_json import Unreadable
from ledger.review import gate
from ledger.review.events import ReviewRecorded
from ledger.scope.criteria import meaning
from ledger.scope.state import Scope
from ledger.scope.transitions import require_folder
from projections import queue, scopes

P = TypeVar("P")


def report_options(function: Callable[..., Reply]) -> Callable[..., Reply]:
    for option in (
        click.option("--seconds", type=click.FloatRange(0, 1e9), metavar="N", help="How long the phase took."),
        click.option("--report", metavar="JSON", help="The report itself, in place of a file."),
        click.option("--file", "--from-file", type=click.File("rb"), help="The file, as a flag."),
        click.argument("source", metavar="[FILE]", type=click.File("rb"), required=False),
        scope_argument,
    ):
        function = option(function)
    return function


class _Report:
    """A report is read before the turn is taken, since it may come through a slow pipe."""

    def __init__(
        self, source: BinaryIO | None, file: BinaryIO | None, report: str | None, seconds: float | None
    ) -> None:
        self.file, self.seconds = source or file, seconds
        if sum(each is not None for each in (source, file, report)) != 1 or seconds != seconds:
            raise click.UsageError("Give one report: a FILE, - for stdin, or --report JSON.")
        self.content = self.file.read(cohorte.MAX_BYTES + 1) if self.file else (report or "").encode()

    def read(self, acts: Acts, scope: Scope, parse: Callable[[str], P]) -> P:
        try:
            text = cohorte.decode(self.content)
            what: Any = parse(text)
        except Unreadable as cause:
            fix = "Give cohorte's JSON for this phase. docs/reviews.md has the shapes."
            raise BadUsage("bad-report", f"The report is unusable: {cause}.", fix) from None
        about = queue.named(acts.work.db, cohorte.subject_of(text) or scope.name)
        if about != scope.name and scopes.folder_of(acts.work.db, about):
            raise Refusal("wrong-report", f"That report is about {about}.", f"Give the report of {scope.name}.")
        timed: P = what if self.seconds is None else replace(what, seconds=self.seconds)
        return timed


@verb("readiness:record", "rate-limit specs/reports/rate-limit.readiness.json", claimed=True)
@report_options
def readiness(call: Call, scope: str, **given: Any) -> Reply:
    """Record whether a scope can be built. NOT-READY stops work on it until its plan changes."""
    report = _Report(**given)
    with call.acts() as acts:
        found = acts.load(scope)
        what = replace(report.read(acts, found, cohorte.readiness), plan=meaning(found.brief))
        acts.record_review(found, what)
    data = {"scope": found.name, "verdict": what.verdict, "gaps": what.gaps}
    return Reply(data, "\n  ".join([f"Recorded {what.verdict} for {found.name}.", *what.gaps]))


@verb("build:record", "rate-limit specs/reports/rate-limit.build.json", claimed=True)
@report_options
def build(call: Call, scope: str, **given: Any) -> Reply:
    """Record a build or a fix. One with a dead surface does not count as finished."""
    report = _Report(**given)
    with call.acts() as acts:
        require_folder(found := acts.load(scope), "record a build of", "active")
        acts.require_workable(found)
        what = replace(report.read(acts, found, cohorte.build), commit=git.head(call.checkout))
        acts.record_review(found, what)
    data = {"scope": found.name, "phase": what.phase, "finished": not what.fault, "fault": what.fault}
    return Reply(data, f"Recorded the {what.phase} of {found.name}{f', unfinished ({what.fault})' * bool(what.fault)}.")


@verb("review:record", "rate-limit specs/reports/rate-limit.verdict.json", claimed=True)
@report_options
@click.option("--timed-out", is_flag=True, help="The reviewer never answered, so there is no report.")
def review(call: Call, scope: str, timed_out: bool, **given: Any) -> Reply:
    """Record a review of the work as it stands: passed, failed or unverified. Each of the three exits 0."""
    report = _Report(None, None, "", given["seconds"]) if timed_out else _Report(**given)
    with call.acts() as acts:
        require_folder(found := acts.load(scope), "review", "completed" if found.folder == "completed" else "active")
        earlier = acts.require_attempt(found)
        what: ReviewRecorded = report.read(acts, found, cohorte.review)
        path = _inside(call, report.file)
        bound = diffs.binding(acts.project, earlier.reports | {path or ""})
        what = replace(what, **bound, report=path, fault="the reviewer ran out of time" if timed_out else what.fault)
        state = acts.record_review(found, what)
        tripped = acts.policy["remediationBreaker"] and gate.is_tripped(found, state)
    data = {key: getattr(what, key) for key in ("outcome", "fault", "blocking", "fingerprint")}
    data |= {
        "scope": found.name,
        "deferred": len(what.deferred),
        "failures": state.failures,
        "decision_needed": tripped,
    }
    detail = what.fault or counted(what.blocking or 0, "blocking finding")
    lines = [f"The review of {found.name} is {what.outcome}: {detail}."]
    lines += ["Its deferred findings are in the backlog: xledger backlog:list"] * bool(what.deferred)
    lines += ["Someone else must now decide how it goes on: xledger remediation:decide"] * tripped
    return Reply(data, "\n".join(lines))


def _inside(call: Call, file: BinaryIO | None) -> str | None:
    """The report's path in the project, where it must not count as part of the work."""
    path, root = os.path.realpath(str(getattr(file, "name", ""))), os.path.join(call.checkout.root, "")
    return path.removeprefix(root).replace(os.sep, "/") if path.startswith(root) and os.path.isfile(path) else None
