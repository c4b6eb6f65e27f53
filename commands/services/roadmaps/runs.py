"""A run is one spell of work on a roadmap. These services say what it covers, and record how it ended."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.roadmaps import load
from xledger.commands.services.service import service
from xledger.commands.work.write import preview, write
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.roadmap import Step, counts
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.roadmap import outcomes, steps
from xledger.ledger.roadmap.events import OutcomeRecorded


class OpenStep(NamedTuple):
    step: Step
    blocked_by: list[str]
    """The ids of its open blockers."""

    def as_json(self) -> Object:
        return {
            "step": self.step.ref,
            "title": self.step.title,
            "phase": self.step.phase.id,
            "line": self.step.line + 1,
            "verify": self.step.check_commands,
            "blocked_by": self.blocked_by,
        }


class Run(NamedTuple):
    path: str
    extent: str
    """`step`, `phase` or `full`."""
    mode: steps.Mode
    open_steps: list[OpenStep]

    def as_json(self) -> Object:
        listed = [each.as_json() for each in self.open_steps]
        return {"path": self.path, "run": self.extent, **self.mode._asdict(), "steps": listed}


class Outcome(NamedTuple):
    path: str
    recorded: OutcomeRecorded
    counts: dict[str, int]
    """How many of the roadmap's steps are in each state."""

    def as_json(self) -> Object:
        left = {"open_steps": self.recorded.open, "blockers": self.recorded.blockers}
        return {"path": self.path, "outcome": self.recorded.outcome, **self.counts, **left}


@service
def next_run(
    caller: Caller, reference: str | None = None, extent: str | None = None, mode: str | None = None
) -> Run | None:
    """The run on this roadmap, or on the first that can be worked on. None if there is no such roadmap."""
    with preview(caller) as work:
        if reference:
            file = load.named(work, reference)
        elif workable := steps.workable(load.everything(work)):
            file, _ = workable[0]
        else:
            return None
    roadmap = file.roadmap
    open_steps = [
        OpenStep(step, [blocker.id for blocker in roadmap.open_blockers_of(step)])
        for step in steps.of_run(roadmap, extent)
    ]
    return Run(file.path, extent or "full", steps.mode(roadmap, extent, mode, is_named=bool(reference)), open_steps)


@service
def record_outcome(caller: Caller, reference: str, claim: outcomes.Claim) -> Outcome:
    with write(caller, "roadmap:outcome") as work:
        file = load.named(work, reference)
        payload = outcomes.decide(file, claim)
        work.text_files.apply(file.stream.name, [payload])
    load.warn_of_uncounted(caller, file.path, file.roadmap.lines_outside_phases)
    return Outcome(file.path, payload, counts(file.roadmap.steps))
