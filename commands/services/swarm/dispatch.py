"""Beginning and ending attempts at a piece of work."""

import os
from contextlib import suppress

from xledger.commands.adapters import git
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.locate import checkout_at
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.work.changes import Changes
from xledger.commands.work.local import local_events, snapshots
from xledger.commands.work.project import Project
from xledger.commands.work.write import write_local
from xledger.ledger import lifecycle
from xledger.ledger.errors import LedgerError
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store import log
from xledger.ledger.swarm import attempts
from xledger.ledger.swarm.attempts import Attempts, Budget, Decision, Unit

ACTION = "swarm:pre-dispatch"


class Begin(NamedTuple):
    attempt: str | None = None
    worker: str | None = None
    run: str | None = None
    revision: str | None = None
    progress: str | None = None
    """What has changed that bears on the last failure."""
    override: tuple[int, str] | None = None
    """How many more attempts a person allows, and why."""


class Answer(NamedTuple):
    action: str
    unit: Unit
    decision: Decision
    state: Attempts | None

    @property
    def exit_code(self) -> int:
        return int(not (self.decision.allows or self.decision.code == "ENDED"))

    @property
    def attempt(self) -> attempts.Attempt | None:
        """The latest."""
        return self.state["attempts"][-1] if self.state else None

    def as_json(self) -> Object:
        return {
            "exitCode": self.exit_code,
            "action": self.action,
            "decision": self.decision.code,
            "reason": self.decision.message,
            **dict(zip(("scopeId", "targetId", "workflowId"), self.unit, strict=True)),
            "attempt": self.attempt,
            "failedAttempts": len(attempts.failures(self.state)),
        }


def begin(caller: Caller, named: Unit, asked: Begin, budget: Budget, action: str = ACTION) -> Answer:
    if asked.override:
        caller, action = caller.confirmed(f"allow {asked.override[0]} more attempts"), lifecycle.OVERRIDE_BUDGET
    with write_local(caller, action) as work:
        unit = _spelled_one_way(work.project, named)
        state = state_of(work, unit)
        if asked.override and attempts.failures(state) and not attempts.active(state):
            state = local_events.record(work, _stream(work.project, unit), [attempts.Allowed(*asked.override)])
        decision = attempts.decide(state, budget, has_progressed=bool(asked.progress))
        if decision.allows and (rival := _running_elsewhere(work.project, unit)):
            decision = Decision(attempts.DUPLICATE, f"An attempt at it is running with the target {rival}.")
        if decision.allows:
            attempt = asked.attempt or f"attempt-{len(state['attempts']) + 1 if state else 1}-{os.urandom(3).hex()}"
            by = (asked.worker, asked.run, asked.revision or git.head(work.checkout))
            started = attempts.Started(*unit, attempt, decision.code, *by, asked.progress)
            state = local_events.record(work, _stream(work.project, unit), [started])
    return Answer("begin", unit, decision, state)


def end(caller: Caller, named: Unit, ended: attempts.Ended, attempt: str | None = None, action: str = ACTION) -> Answer:
    """Given `attempt`, a worker that was replaced cannot end its successor's."""
    with write_local(caller, action) as work:
        unit = _spelled_one_way(work.project, named)
        running = attempts.active(state := state_of(work, unit))
        if running and attempt in (None, running["attemptId"]):
            state = local_events.record(work, _stream(work.project, unit), [ended])
            decision = Decision("ENDED", f"Attempt {running['attemptId']} is {ended.status}.")
        else:
            decision = Decision("NOT_ACTIVE", f"Attempt {attempt} is not running." if attempt else "None is running.")
    return Answer("cancel" if ended.status == attempts.CANCELLED else "complete", unit, decision, state)


def state_of(work: Changes, unit: Unit) -> Attempts | None:
    state: Attempts | None = work.stream(_stream(work.project, unit)).state
    return state


def _stream(project: Project, unit: Unit) -> str:
    return snapshots.shared_stream(project, "attempt", unit.id)


def _running_elsewhere(project: Project, unit: Unit) -> str | None:
    """A scope has one holder, so another target is no way to give it a second worker."""
    if not log.has_stream(project.db, unit.scope):
        project.warn(f"No scope matches {unit.scope}, so only the same spelling is kept from running twice.")
        return None
    own = (
        e
        for e in snapshots.shared(project, "attempt")
        if (e["scopeId"], e["workflowId"]) == (unit.scope, unit.workflow)
    )
    return next((each["targetId"] for each in own if attempts.active(each)), None)


def _spelled_one_way(project: Project, unit: Unit) -> Unit:
    """Else a second worker could begin by giving the scope's path for its name, or the worktree for its branch."""
    scope, target = unit.scope, unit.target.removeprefix("refs/heads/")
    with suppress(LedgerError):  # it need not be a scope of this ledger
        found = project.stream(resolve(project, scope)).state
        scope = found.first_name if found else scope
    path = os.path.realpath(project.checkout.full(target))
    if os.path.isdir(path):
        is_worktree = os.path.exists(os.path.join(path, ".git"))
        target = (git.branch(checkout_at(path)) if is_worktree else None) or path
    return Unit(scope, target, unit.workflow)
