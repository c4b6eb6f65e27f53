"""Running a brief's acceptance commands, and recording a passing run as evidence."""

from functools import partial

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.proof.commands_here import require_commands_here
from xledger.commands.services.runs.runner import Runner
from xledger.commands.services.scopes.facts import criteria_of
from xledger.commands.services.scopes.lifecycle import apply, require
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.scopes.review_stream import add_to_review, review_of
from xledger.commands.services.service import require_seconds, service
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview, write
from xledger.ledger.errors import BadUsage, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.proof import acceptance
from xledger.ledger.proof.jobs import Job, tested
from xledger.ledger.review.events import AcceptanceRan, Review
from xledger.ledger.scope.state import Scope
from xledger.projections.read import queue

_ACTION = "verify:ac"


class NothingRunning(NamedTuple):
    """No scope was named, and none is running."""

    ok: bool = True

    def as_json(self) -> Object:
        return {"ok": self.ok, "scope": None, "results": []}


class Listed(NamedTuple):
    """The commands were listed, and none was run."""

    scope: str
    commands: list[str]
    ok: bool = True

    def as_json(self) -> Object:
        return {"scope": self.scope, "commands": self.commands}


class NoneStated(NamedTuple):
    """The brief's author has said that it has no acceptance commands."""

    scope: str
    unverifiable: int
    """How many items the brief has."""
    ok: bool = True

    def as_json(self) -> Object:
        return {"ok": self.ok, "scope": self.scope, "evidence": [], "results": []}


class Finished(NamedTuple):
    """The commands were run."""

    scope: str
    ran: AcceptanceRan
    evidence: list[str]
    """The criteria that this run is evidence for."""
    unmet: list[str]
    log: str
    log_tail: str
    """The end of the output of each command that failed."""

    @property
    def ok(self) -> bool:
        return self.ran.passed

    def as_json(self) -> Object:
        results = [{"command": line, "exit_code": code, "timed_out": code is None} for line, code in self.ran.results]
        return {
            "ok": self.ok,
            "scope": self.scope,
            "commit": self.ran.commit,
            "tested": tested(self.ran),
            "evidence": self.evidence,
            "unmet": self.unmet,
            "log": self.log,
            "results": results,
        }


Outcome = NothingRunning | Listed | NoneStated | Finished


@service
def verify(
    caller: Caller,
    reference: str | None,
    *,
    timeout: float | None = None,
    capture_only: bool = False,
    soft: bool = False,
) -> Outcome:
    """Run the acceptance commands of a scope or, with none named, of the caller's running scope.

    `timeout` limits each command. `capture_only` lists the commands instead. With `soft`, it is no error that no scope
    is running.
    """
    # The gates are asked first, so that no command runs for a caller who could not record its result.
    require_seconds(timeout, "timeout")
    with write(caller, _ACTION, dry_run=True) as work:
        reference = reference or _running_scope(work, soft=soft)
        if not reference:
            return NothingRunning()
        scope = load(work, reference)
        require(work, _ACTION, scope)
        require_commands_here(work, scope)
        limit = timeout or work.policy["acceptanceTimeoutSeconds"]
        review = review_of(work, scope)
    if capture_only:
        return Listed(scope.name, scope.brief.acceptance_commands)
    if not scope.brief.acceptance_commands:
        acceptance.require_none_stated(scope)
        return NoneStated(scope.name, len(scope.brief.items()))
    return _run_and_record(caller, scope, review, limit)


@service
def running_here(caller: Caller) -> list[str]:
    """The scopes that the caller is running or, if it is running none, those that run in this checkout."""
    with preview(caller) as work:
        held = list(queue.held_by(work.db, caller.actor, caller.session, work.checkout.root))
        return held or [each for each in queue.running(work.db) if _is_running_here(work, each)]


def _is_running_here(work: UnitOfWork, name: str) -> bool:
    here = work.briefs.in_file(name)
    return here is not None and here.status == "running"


def _running_scope(work: UnitOfWork, *, soft: bool) -> str | None:
    """The one scope that the caller is running or, if it is running none, the one that anybody is."""
    held = list(queue.held_by(work.db, work.caller.actor, work.caller.session, work.checkout.root))
    running = held or queue.running(work.db)
    if len(running) == 1:
        return running[0]
    if soft and not running:
        return None
    message = "Several scopes are running here." if running else "No scope is running here."
    raise BadUsage("scope-needed", message, command(_ACTION, "SCOPE"))


def _run_and_record(caller: Caller, before: Scope, review: Review, limit: float) -> Finished:
    name, lines = before.name, before.brief.acceptance_commands
    runner = Runner(caller, name, "acceptance", limit)
    runs = runner.watched(map(Job, lines), review)
    ran = acceptance.summary(runs)
    if any(each.fault for each in runs):
        caller.warn("The work changed while it was being judged, so the result is stale already.")
    with write(caller, _ACTION) as work:
        scope = load(work, name)
        require(work, _ACTION, scope)
        review = add_to_review(work, scope, *runs, ran)
        met = acceptance.met_by_passing(scope, review, criteria_of(work, scope), before) if ran.passed else []
        scope = apply(work, _ACTION, scope, partial(acceptance.record_evidence, labels=met, ran=ran)).scope
        unmet = [each.criterion.label for each in criteria_of(work, scope) if not each.met]
    tails = (f"$ {each.line}\n{each.output_tail}".rstrip() for each in runs if each.exit_code != 0)
    return Finished(name, ran, met, unmet, runner.log, "\n".join(tails))
