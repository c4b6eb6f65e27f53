"""Changing one step of a roadmap."""

from xledger.commands.adapters import git, processes
from xledger.commands.adapters.caller import Caller
from xledger.commands.services import user_commands
from xledger.commands.services.roadmaps import load
from xledger.commands.services.service import service
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.errors import GateRefusal, Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.roadmap import Step, counts
from xledger.ledger.lifecycle import DROP_DEFERRED_STEP
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.roadmap import steps
from xledger.ledger.roadmap.choices import STATE_AFTER
from xledger.ledger.roadmap.events import StepChanged, StepDone, StepDropped
from xledger.ledger.roadmap.folders import name_of
from xledger.ledger.roadmap.state import RoadmapFile


class ChangedStep(NamedTuple):
    path: str
    step: Step
    state: str
    """The step's state afterwards."""
    changed: bool
    counts: dict[str, int]
    """How many of the roadmap's steps are in each state afterwards."""

    def as_json(self) -> Object:
        step = {"step": self.step.ref, "title": self.step.title, "state": self.state}
        return {"path": self.path, **step, "changed": self.changed, **self.counts}


class _Decision(NamedTuple):
    file: RoadmapFile
    step: Step
    payload: StepChanged | None


@service
def change_step(
    caller: Caller, roadmap: str, step: str, action: str, reason: str | None = None, timeout: float | None = None
) -> ChangedStep:
    """Mark a step as done, or defer, cancel or reopen it. `timeout` limits each of its checks, in seconds.

    Running the checks and asking a person take too long to do under the write lock. So the change is decided once
    to learn what it needs, and again to record it.
    """
    with write(caller, "roadmap:step", dry_run=True) as work:
        first = _decide(work, roadmap, step, action, reason)
        limit = timeout or work.policy["acceptanceTimeoutSeconds"]
    row = "roadmap:step"
    if isinstance(first.payload, StepDropped):
        caller, row = caller.confirmed("drop a deferred step"), DROP_DEFERRED_STEP
    if isinstance(first.payload, StepDone):
        _run_checks(caller, first.file, first.step, limit)
    with write(caller, row) as work:
        final = _decide(work, roadmap, step, action, reason)
        if final.payload and not _is_same_change(first, final):
            raise Refusal("step-changed", f"Step {step} changed meanwhile.", "Run the command again.")
        _record(work, final)
        after = load.named(work, roadmap).roadmap
    return ChangedStep(final.file.path, final.step, STATE_AFTER[action], bool(final.payload), counts(after.steps))


def _decide(work: UnitOfWork, roadmap: str, reference: str, action: str, reason: str | None) -> _Decision:
    file = load.named(work, roadmap)
    steps.require_not_archived(file)
    step = steps.find(file.roadmap, file.path, reference)
    return _Decision(file, step, steps.change(file, step, action, reason))


def _is_same_change(first: _Decision, final: _Decision) -> bool:
    """Whether the checks that ran, or the person's answer, were about the change that is now to be recorded."""
    is_same_step = first.step.title == final.step.title and first.step.checks == final.step.checks
    return is_same_step and type(first.payload) is type(final.payload)


def _run_checks(caller: Caller, file: RoadmapFile, step: Step, limit: float) -> None:
    log = f"{processes.LOGS}/{name_of(file.path)}.verify.log"
    for line, expected_code in step.checks:
        caller.checkout.write(log, None)
        code = user_commands.run(caller, line, log, limit).code
        if code != expected_code:
            how = "ran out of time" if code is None else f"exited with {code}"
            message = f"Step {step.ref} is not done: `{line}` {how}."
            raise GateRefusal("verify-failed", message, f"See {log}, finish the step, and run this again.")


def _record(work: UnitOfWork, decision: _Decision) -> None:
    file, step, payload = decision
    if isinstance(payload, StepDone) and step.checks:
        payload = payload.but(command=step.check_commands, commit=git.head(work.checkout))
    work.text_files.apply(file.stream.name, [payload] if payload else [])
