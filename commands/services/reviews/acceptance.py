"""Running a brief's acceptance commands, and recording a passing run as evidence."""

from functools import partial
from typing import NamedTuple

from xledger.commands.adapters import processes
from xledger.commands.adapters.caller import Caller
from xledger.commands.services import user_commands, work_digest
from xledger.commands.services.reviews.history import add_to_review, review_of
from xledger.commands.services.scopes.facts import criteria_of
from xledger.commands.services.scopes.lifecycle import apply, require
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.service import require_seconds, service
from xledger.commands.work.standing.places import Places, Whereabouts
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.review import acceptance
from xledger.ledger.review.events import AcceptanceRan
from xledger.ledger.scope.state import Scope
from xledger.projections.read import queue

_ACTION = "verify:ac"
_LOG_TAIL_BYTES = 2000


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
    """The end of the commands' output, if one of them failed."""

    @property
    def ok(self) -> bool:
        return self.ran.passed

    def as_json(self) -> Object:
        results = [{"command": line, "exit_code": code, "timed_out": code is None} for line, code in self.ran.results]
        return {
            "ok": self.ok,
            "scope": self.scope,
            "commit": self.ran.commit,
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
        _require_commands_here(work, scope)
        limit = timeout or work.policy["acceptanceTimeoutSeconds"]
        watch = work_digest.Watch(work.project, review_of(work, scope).reports)
    if capture_only:
        return Listed(scope.name, scope.brief.acceptance_commands)
    if not scope.brief.acceptance_commands:
        acceptance.require_none_stated(scope)
        return NoneStated(scope.name, len(scope.brief.items()))
    return _run_and_record(caller, scope, limit, watch)


def _require_commands_here(work: UnitOfWork, scope: Scope) -> None:
    """Only the commands that the caller can read in this checkout's brief are run."""
    here = work.briefs.in_file(scope.name)
    if scope.brief.acceptance_commands != (here.brief.acceptance_commands if here else []):
        place = Places(work.project).of_stream(scope.name) or Whereabouts()
        message = f"The latest acceptance commands of {scope.name} are on {place}, and not in this checkout."
        fix = f"Run them there, or merge that work first. If it is abandoned: {command('ledger:shelve', scope.name)}"
        raise Refusal("work-elsewhere", message, fix, place=place._asdict())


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


def _run_and_record(caller: Caller, before: Scope, limit: float, watch: work_digest.Watch) -> Finished:
    name, lines = before.name, before.brief.acceptance_commands
    log = f"{processes.LOGS}/{name}.acceptance.log"
    caller.checkout.write(log, None)  # remove the last run's output
    runs = [user_commands.run(caller, line, log, limit, {"XLEDGER_SCOPE": name}) for line in lines]
    results = tuple((line, run.code) for line, run in zip(lines, runs, strict=True))
    with write(caller, _ACTION) as work:
        scope = load(work, name)
        require(work, _ACTION, scope)
        ran = AcceptanceRan(**watch.binding(work.project), results=results, seconds=sum(run.seconds for run in runs))
        add_to_review(work, scope, ran)
        met = acceptance.met_by_passing(scope, criteria_of(work, scope), before) if ran.passed else []
        scope = apply(work, _ACTION, scope, partial(acceptance.record_evidence, labels=met, ran=ran)).scope
        unmet = [each.criterion.label for each in criteria_of(work, scope) if not each.met]
    return Finished(name, ran, met, unmet, log, "" if ran.passed else _tail_of(caller, log))


def _tail_of(caller: Caller, log: str) -> str:
    return (caller.checkout.read(log) or b"")[-_LOG_TAIL_BYTES:].decode(errors="replace").rstrip()
