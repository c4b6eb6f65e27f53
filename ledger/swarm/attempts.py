"""Attempts at one piece of work. They keep two workers off it, and put an end to retries."""

from datetime import datetime
from itertools import takewhile
from typing import TypedDict

from xledger.ledger.digest import digest
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject
from xledger.ledger.times import timestamp

RUNNING = "running"
SUCCEEDED, FAILED, CANCELLED, BLOCKED = ENDINGS = ("succeeded", "failed", "cancelled", "blocked")
UNKNOWN, TRANSIENT, PERMANENT = CAUSES = ("unknown", "transient", "permanent")
DUPLICATE = "DENY_DUPLICATE_ACTIVE"


class Unit(NamedTuple):
    scope: str
    target: str
    """A worktree or a branch."""
    workflow: str

    @property
    def id(self) -> str:
        return digest("\0".join(self).encode())[:24]


class Budget(NamedTuple):
    """What may be spent without a success."""

    failures: int = 3
    seconds: float = 3600
    tool_calls: float = 500


class Attempt(TypedDict):
    attemptId: str
    status: str
    decision: str
    workerId: str | None
    externalRunId: str | None
    sourceRevision: str
    startedAt: str
    endedAt: str | None
    failure: str | None
    cause: str
    toolCalls: int


class Attempts(TypedDict):
    id: str
    scopeId: str
    targetId: str
    workflowId: str
    attempts: list[Attempt]
    allowedAttempts: int
    """How many more a person has allowed, whatever the budget says."""


@payload
class Started(Payload):
    """`progress` is what the caller states has changed since the last failure."""

    TYPE = "attempt.started"

    scope: str
    target: str
    workflow: str
    attempt: str
    decision: str
    worker: str | None
    run: str | None
    revision: str
    progress: str | None


@payload
class Ended(Payload):
    TYPE = "attempt.ended"

    status: str
    failure: str | None = None
    cause: str = UNKNOWN
    tool_calls: int = 0


@payload
class Allowed(Payload):
    """A person allows `count` more attempts."""

    TYPE = "attempt.allowed"

    count: int
    reason: str


class Decision(NamedTuple):
    code: str
    message: str

    @property
    def allows(self) -> bool:
        return self.code.startswith("ALLOW")


def active(state: Attempts | None) -> Attempt | None:
    return next((each for each in (state["attempts"] if state else ()) if each["status"] == RUNNING), None)


def failures(state: Attempts | None) -> list[Attempt]:
    """Since the last success, the latest first. A cancelled attempt is none."""
    since = takewhile(lambda each: each["status"] != SUCCEEDED, reversed(state["attempts"] if state else []))
    return [each for each in since if each["status"] in (FAILED, BLOCKED)]


def decide(state: Attempts | None, budget: Budget, *, has_progressed: bool) -> Decision:
    """Whether another attempt may begin. A new commit or a new worker is no progress by itself."""
    if running := active(state):
        by = f", by {running['workerId']}" * bool(running["workerId"])
        return Decision(DUPLICATE, f"Attempt {running['attemptId']} has been running since {running['startedAt']}{by}.")
    if not (failed := failures(state)):
        return Decision("ALLOW_FIRST_ATTEMPT", "No failure is open.")
    if state and state["allowedAttempts"]:
        return Decision("ALLOW_OVERRIDE", "A person has allowed another attempt.")
    if spent := _over_budget(failed, budget):
        return spent
    last, said = failed[0], f": {failed[0]['failure']}" if failed[0]["failure"] else ""
    if has_progressed:
        return Decision("ALLOW_RESUME" if last["status"] == BLOCKED else "ALLOW_MATERIAL_PROGRESS", "It has changed.")
    if last["status"] == BLOCKED or last["cause"] == PERMANENT:
        return Decision("BLOCK_NON_RETRYABLE", f"The last attempt failed in a way that a retry cannot mend{said}")
    if len(failed) > 1 and failed[1]["failure"] == last["failure"]:
        code = "BLOCK_REPEATED_UNKNOWN" if last["cause"] == UNKNOWN else "BLOCK_NO_MATERIAL_PROGRESS"
        return Decision(code, f"The last two attempts failed in the same way{said}")
    return Decision("ALLOW_TRANSIENT_RETRY", "The last failure may have been a passing one.")


def _over_budget(failed: list[Attempt], budget: Budget) -> Decision | None:
    spans = (datetime.fromisoformat(e["endedAt"] or "") - datetime.fromisoformat(e["startedAt"]) for e in failed)
    seconds, calls = sum(each.total_seconds() for each in spans), sum(each["toolCalls"] for each in failed)
    if len(failed) >= budget.failures:
        return Decision("BLOCK_ATTEMPT_BUDGET", f"It has failed {len(failed)} of {budget.failures} attempts.")
    if seconds >= budget.seconds:
        return Decision("BLOCK_ELAPSED_BUDGET", f"Its failed attempts have taken {seconds:.0f} seconds.")
    if calls >= budget.tool_calls:
        return Decision("BLOCK_TOOL_OR_TOKEN_BUDGET", f"Its failed attempts have made {calls} tool calls.")
    return None


def _evolve(state: Attempts | None, payload: Payload, event: Event) -> Attempts | None:
    match payload:
        case Started():
            return _started(state, payload, timestamp(event.at))
        case Ended() if state and (running := active(state)):
            ended: Attempt = {
                **running,
                "status": payload.status,
                "endedAt": timestamp(event.at),
                "failure": payload.failure,
                "cause": payload.cause,
                "toolCalls": payload.tool_calls,
            }
            allowed = 0 if payload.status == SUCCEEDED else state["allowedAttempts"]
            attempts = [ended if each is running else each for each in state["attempts"]]
            return {**state, "attempts": attempts, "allowedAttempts": allowed}
        case Allowed() if state:
            return {**state, "allowedAttempts": payload.count}
    return state


def _started(state: Attempts | None, started: Started, at: str) -> Attempts:
    attempt = Attempt(
        attemptId=started.attempt,
        status=RUNNING,
        decision=started.decision,
        workerId=started.worker,
        externalRunId=started.run,
        sourceRevision=started.revision,
        startedAt=at,
        endedAt=None,
        failure=None,
        cause=UNKNOWN,
        toolCalls=0,
    )
    return Attempts(
        id=Unit(started.scope, started.target, started.workflow).id,
        scopeId=started.scope,
        targetId=started.target,
        workflowId=started.workflow,
        attempts=[*(state["attempts"] if state else ()), attempt],
        allowedAttempts=max(0, state["allowedAttempts"] - 1) if state else 0,
    )


ATTEMPT = Subject([Started, Ended, Allowed], _evolve)
