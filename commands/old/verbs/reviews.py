"""Recording cohorte's reports."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, BinaryIO, TypeVar

import click

from xledger.commands.adapters import git
from xledger.commands.cli.options import SECONDS, options, scope_argument
from xledger.commands.cli.output import Reply
from xledger.commands.old.acts import Acts
from xledger.commands.old.call import Call, verb
from xledger.commands.services import work_digest
from xledger.ledger.errors import BadUsage, Refusal
from xledger.ledger.formats import cohorte
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.review import gate
from xledger.ledger.review.events import ReviewRecorded
from xledger.ledger.scope.criteria import meaning
from xledger.ledger.scope.state import Scope
from xledger.ledger.scope.transitions import require_folder
from xledger.ledger.store.event import digest
from xledger.ledger.wording import counted
from xledger.projections.read import scopes

P = TypeVar("P")


report_options = options(
    scope_argument,
    click.argument("source", metavar="[FILE]", type=click.File("rb"), required=False),
    click.option("--file", "--from-file", type=click.File("rb"), help="The file, as a flag."),
    click.option("--report", metavar="JSON", help="The report itself, in place of a file."),
    click.option("--seconds", type=SECONDS, metavar="N", help="How long the phase took."),
)


class _Report:
    """A report is read before the turn is taken, since it may come through a slow pipe."""

    def __init__(
        self, source: BinaryIO | None, file: BinaryIO | None, report: str | None, seconds: float | None
    ) -> None:
        self.file, self.seconds = source or file, seconds
        if sum(each is not None for each in (source, file, report)) != 1:
            raise click.UsageError("Give one report: a FILE, - for stdin, or --report JSON.")
        self.content = self.file.read(cohorte.MAX_BYTES + 1) if self.file else (report or "").encode()

    def source(self) -> str:
        name = str(getattr(self.file, "name", ""))
        is_dated = os.path.isfile(name) and b'"ts"' in self.content
        return digest(b"%d %b" % (os.stat(name).st_mtime_ns, self.content))[:32] if is_dated else ""

    def read(self, acts: Acts, scope: Scope, parse: Callable[[str], P]) -> P:
        try:
            text = cohorte.decode(self.content)
            payload: Any = parse(text)
        except Unreadable as cause:
            fix = "Give cohorte's JSON for this phase. docs/reviews.md has the shapes."
            raise BadUsage("bad-report", f"The report is unusable: {cause}.", fix) from None
        _require_about(acts, scope, cohorte.subject_of(text))
        timed: P = payload if self.seconds is None else replace(payload, seconds=self.seconds)
        return timed


def _require_about(acts: Acts, scope: Scope, feature: str | None) -> None:
    """A feature id may be a scope's name without its date. One that names no scope is let pass."""
    if feature and feature not in scope.name:
        names = [*scopes.with_plan_id(acts.work.db, feature), *scopes.with_part(acts.work.db, feature)]
        others = [name for name in names if feature in (name, name[11:]) or feature not in name]
        if others and scope.name not in others:
            raise Refusal("wrong-report", f"That report is about {others[0]}.", f"Give the report of {scope.name}.")


@verb("readiness:record", "rate-limit specs/reports/rate-limit.readiness.json", claimed=True)
@report_options
def readiness(call: Call, scope: str, **given: Any) -> Reply:
    """Record whether a scope can be built. NOT-READY stops work on it until its plan changes."""
    report = _Report(**given)
    with call.acts() as acts:
        found = acts.load(scope)
        payload = replace(report.read(acts, found, cohorte.readiness), plan=meaning(found.brief))
        acts.record_review(found, payload)
    data = {"scope": found.name, "verdict": payload.verdict, "gaps": payload.gaps}
    return Reply(data, "\n  ".join([f"Recorded {payload.verdict} for {found.name}.", *payload.gaps]))


@verb("build:record", "rate-limit specs/reports/rate-limit.build.json", claimed=True)
@report_options
def build(call: Call, scope: str, **given: Any) -> Reply:
    """Record a build or a fix. One with a dead surface does not count as finished."""
    report = _Report(**given)
    with call.acts() as acts:
        require_folder(found := acts.load(scope), "record a build of", "active")
        acts.require_workable(found)
        payload = replace(report.read(acts, found, cohorte.build), commit=git.head(call.checkout))
        acts.record_review(found, payload)
    data = {"scope": found.name, "phase": payload.phase, "finished": not payload.fault, "fault": payload.fault}
    return Reply(
        data, f"Recorded the {payload.phase} of {found.name}{f', unfinished ({payload.fault})' * bool(payload.fault)}."
    )


@verb("review:record", "rate-limit specs/reports/rate-limit.verdict.json", claimed=True)
@report_options
@click.option("--timed-out", is_flag=True, help="The reviewer never answered, so there is no report.")
def review(call: Call, scope: str, timed_out: bool, **given: Any) -> Reply:
    """Record a review of the work as it stands: passed, failed or unverified. Each of the three exits 0."""
    report = _Report(None, None, "", given["seconds"]) if timed_out else _Report(**given)
    with call.acts() as acts:
        require_folder(found := acts.load(scope), "review", "completed" if found.folder == "completed" else "active")
        earlier = acts.require_attempt(found)
        payload: ReviewRecorded = report.read(acts, found, cohorte.review)
        path = _inside(call, report.file)
        bound = work_digest.binding(acts.project, earlier.reports | {path or ""})
        work_digest.require_the_work(acts.project, found, bound)
        payload = replace(payload, **bound, report=path, source=report.source(), plan=meaning(found.brief))
        payload = replace(payload, fault="the reviewer ran out of time") if timed_out else payload
        gate.require_new(earlier, payload)
        state = acts.record_review(found, payload)
        tripped = acts.policy["remediationBreaker"] and gate.is_tripped(found, state)
    data = {key: getattr(payload, key) for key in ("outcome", "fault", "blocking", "fingerprint")}
    data |= {
        "scope": found.name,
        "deferred": len(payload.deferred),
        "failures": state.failures,
        "decision_needed": tripped,
    }
    detail = payload.fault or counted(payload.blocking or 0, "blocking finding")
    lines = [f"The review of {found.name} is {payload.outcome}: {detail}."]
    lines += ["Its deferred findings are in the backlog: xledger backlog:list"] * bool(payload.deferred)
    lines += ["Someone else must now decide how it goes on: xledger remediation:decide"] * tripped
    return Reply(data, "\n".join(lines))


def _inside(call: Call, file: BinaryIO | None) -> str | None:
    """The report's path in the project, where it must not count as part of the work."""
    path = os.path.abspath(str(getattr(file, "name", "")))
    return call.checkout.inside(path) if os.path.isfile(path) else None
