"""Rules for changing one step, and for choosing the next."""

import re
from collections.abc import Sequence

from xledger.ledger.errors import BadUsage, GateRefusal, Refusal, command
from xledger.ledger.formats.boxes import with_state
from xledger.ledger.formats.roadmap import Roadmap, Step, annotated, lines_of
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.roadmap import events
from xledger.ledger.roadmap.audit import RoadmapAudit
from xledger.ledger.roadmap.choices import MODES
from xledger.ledger.roadmap.folders import name_of
from xledger.ledger.roadmap.state import RoadmapFile

_EVENT_OF: dict[str, type[events.StepChanged]] = {
    "done": events.StepDone,
    "defer": events.StepDeferred,
    "cancel": events.StepCancelled,
    "reopen": events.StepReopened,
}
_NEED_A_REASON = ("defer", "cancel")
_REASON_NOTE = r" ?<!--\s*(?:deferred|cancelled|skipped|deferred-resolution):(?:(?!-->).)*-->"
_MODE_OF_RUN = {"full": "autonomous", "step": "interactive"}
_MATCHES_SHOWN = 10


class Mode(NamedTuple):
    mode: str
    rung: int
    """The rank of `source`, where 1 outranks the others."""
    source: str


def find(roadmap: Roadmap, path: str, reference: str) -> Step:
    """Accepts the name that `roadmap:next` gives a step, its number in the file, or a unique part of its title."""
    found = _matching(roadmap.steps, reference)
    if len(found) > 1:
        listed = (f"{each.ref}: {each.title}" for each in found[:_MATCHES_SHOWN])
        message = "\n  ".join([f"{reference} matches {len(found)} steps:", *listed])
        raise BadUsage("step-ambiguous", message, "Name one.")
    if not found:
        raise Refusal("step-not-found", f"{path} has no step {reference}.", command("roadmap:next", path))
    return found[0]


def _matching(steps: list[Step], reference: str) -> list[Step]:
    wanted = reference.strip().removeprefix("Step ")
    if by_name := [each for each in steps if each.ref == wanted]:
        return by_name
    if by_number := [each for number, each in enumerate(steps, 1) if str(number) == wanted.removeprefix("@")]:
        return by_number
    if re.fullmatch(r"@?[0-9.]*", reference.strip()):  # a wrong number must not match a number in some title
        return []
    words = reference.casefold()
    is_task_id = re.fullmatch(r"t[0-9]+", words)  # spec-kit's, which other tasks' titles may mention too
    by_title = [each for each in steps if words == each.title.casefold()]
    by_title = by_title or [each for each in steps if is_task_id and each.title.casefold().startswith(f"{words} ")]
    return by_title or [each for each in steps if words in each.title.casefold()]


def require_not_archived(file: RoadmapFile) -> None:
    if file.is_archived:
        raise Refusal("archived", f"{file.path} is archived.", "Work in its follow-up, or move it back.")


def change(file: RoadmapFile, step: Step, action: str, reason: str | None) -> events.StepChanged | None:
    """The event of an action on a step, or None if there is nothing to do.

    Before it is recorded, a `StepDone` needs the step's checks to pass, and a `StepDropped` needs a person.
    """
    event = _EVENT_OF[action]
    if step.state == event.STATE and step not in RoadmapAudit(file.stream).closed_by_hand():
        return None
    if action in _NEED_A_REASON and not (reason and reason.strip()):
        raise BadUsage("reason-needed", f"To {action} a step takes a reason.", "Add --reason.")
    if step.is_guarded_baseline and action != "reopen":
        message = f"Step {step.ref} is a guarded baseline, which stays open."
        raise GateRefusal("guarded-baseline", message, f"Remove its roadmap-status from {file.path} first.")
    if action == "cancel" and RoadmapAudit(file.stream).was_ever_deferred(step):
        event = events.StepDropped
    line = lines_of(file.text_file.text)[step.line].rstrip("\r\n")
    line = with_state(re.sub(_REASON_NOTE, "", line), event.STATE)
    if action in _NEED_A_REASON:
        line = annotated(line, event.STATE, reason or "")
    return event(step.ref, step.title, step.line, line, reason)


def workable(files: Sequence[RoadmapFile]) -> list[tuple[RoadmapFile, Step]]:
    """The active roadmaps that can be worked on, each with its first step that nothing blocks.

    A roadmap waits for those that the `depends` of its front matter names, for as long as they have open steps.
    """
    unfinished = {
        name_of(each.path)
        for each in files
        if each.stage in ("active", "later", "draft") and each.roadmap.having("open")
    }
    found = []
    for file in files:
        if file.is_active_roadmap and unfinished.isdisjoint(file.roadmap.depends_on):
            found += [(file, step) for step in _unblocked(file.roadmap)[:1]]
    return found


def _unblocked(roadmap: Roadmap) -> list[Step]:
    steps = roadmap.having("open")
    return [step for step in steps if not roadmap.open_blockers_of(step) and "roadmap-status" not in step.notes]


def of_run(roadmap: Roadmap, run: str | None) -> list[Step]:
    """The open steps that a run covers. A remark in a title, such as `(optional)`, does not leave a step out."""
    steps = roadmap.having("open")
    if run == "step":
        return steps[:1]
    if run == "phase":
        return [each for each in steps if each.phase == steps[0].phase]
    return steps


def mode(roadmap: Roadmap, run: str | None, asked: str | None, *, is_named: bool) -> Mode:
    """The mode that was asked for, or else the one in the front matter, or else the usual one for the kind of run.

    A run of one step is always interactive. If the user did not name the roadmap, they have not seen it, so by
    default even a full run stops at checkpoints.
    """
    stated = roadmap.front.get("execution.mode", "").partition("#")[0].strip().lower()
    if run != "step" and asked:
        return Mode(asked, 1, "invocation")
    if run != "step" and stated in MODES:
        return Mode(stated, 2, "front matter")
    if run == "full" and not is_named:
        run = None
    return Mode(_MODE_OF_RUN.get(run or "", "phase-checkpoints"), 3, "kind of run")
