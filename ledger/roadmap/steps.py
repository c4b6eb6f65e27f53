"""Rules for changing one step, and for choosing the next."""

import re
from typing import NamedTuple

from xledger.ledger.errors import BadUsage, GateRefusal, Refusal, command
from xledger.ledger.formats.roadmap import BOX, Roadmap, Step, lines_of
from xledger.ledger.roadmap import events
from xledger.ledger.roadmap.audit import RoadmapAudit
from xledger.ledger.store.stream import Stream
from xledger.ledger.text_file import TextFile

ACTIONS: dict[str, type[events.StepChanged]] = {
    "done": events.StepDone,
    "defer": events.StepDeferred,
    "cancel": events.StepCancelled,
    "reopen": events.StepReopened,
}
MODES = ("autonomous", "phase-checkpoints", "interactive")

_GLYPHS = {"open": " ", "done": "x", "deferred": "~", "cancelled": "-"}
_REASONS = r" ?<!--\s*(?:deferred|cancelled|skipped|deferred-resolution):(?:(?!-->).)*-->"


class Mode(NamedTuple):
    mode: str
    rung: int
    source: str


def find(roadmap: Roadmap, path: str, reference: str) -> Step:
    """By what `roadmap:next` calls it, by its place in the file, or by a unique part of its words."""
    wanted = reference.strip().removeprefix("Step ")
    found = [each for each in roadmap.steps if each.ref == wanted]
    found = found or [each for number, each in enumerate(roadmap.steps, 1) if str(number) == wanted.removeprefix("@")]
    if not (found or re.fullmatch(r"@?[0-9.]*", reference.strip())):
        found = [each for each in roadmap.steps if each.title.casefold() == reference.casefold()]
        found = found or [each for each in roadmap.steps if reference.casefold() in each.title.casefold()]
    if len(found) > 1:
        listed = (f"{each.ref}: {each.title}" for each in found[:10])
        raise BadUsage(
            "step-ambiguous", "\n  ".join([f"{reference} matches {len(found)} steps:", *listed]), "Name one."
        )
    if not found:
        raise Refusal("step-not-found", f"{path} has no step {reference}.", command("roadmap:next", path))
    return found[0]


def change(stream: Stream[TextFile], step: Step, action: str, reason: str | None) -> events.StepChanged | None:
    """None if there is nothing to do. A `StepDone` still needs the step's check, and a `StepDropped` a person."""
    cls = ACTIONS[action]
    assert stream.state is not None
    if step.state == cls.STATE and step not in RoadmapAudit(stream).irregular():
        return None
    if action in ("defer", "cancel") and not (reason and reason.strip()):
        raise BadUsage("reason-needed", f"To {action} a step takes a reason.", "Add --reason.")
    if step.note("roadmap-status") == "guarded-baseline" and action != "reopen":
        message = f"Step {step.ref} is a guarded baseline, which stays open."
        raise GateRefusal("guarded-baseline", message, f"Remove its roadmap-status from {stream.state.path} first.")
    if action == "cancel" and RoadmapAudit(stream).ever_deferred(step):
        cls = events.StepDropped
    line = with_box(re.sub(_REASONS, "", lines_of(stream.state.text)[step.line].rstrip("\r\n")), cls.STATE)
    line = annotated(line, cls.STATE, reason or "") if action in ("defer", "cancel") else line
    return cls(step.ref, step.title, step.line, line, reason)


def with_box(line: str, state: str) -> str:
    return BOX.sub(lambda box: f"{box[0][:-2]}{_GLYPHS[state]}]", line, 1)


def annotated(line: str, key: str, value: str) -> str:
    """The value stays inside its comment, which goes in front of any that runs on to later lines."""
    text = " ".join("".join(each if each.isprintable() else " " for each in value).split())
    note = f"<!-- {key}: {text.replace('<', '&lt;').replace('>', '&gt;').replace('`', chr(39))} -->"
    opening = re.search(r"<!--(?!.*-->)[^`]*$", line)
    return f"{line[: opening.start()]}{note} {opening[0]}" if opening else f"{line} {note}"


def due(roadmap: Roadmap, run: str | None) -> list[Step]:
    """Notes such as `(optional)` change nothing."""
    steps = roadmap.having("open")
    return steps[:1] if run == "step" else [each for each in steps if run != "phase" or each.phase == steps[0].phase]


def mode(roadmap: Roadmap, run: str | None, asked: str | None) -> Mode:
    """The first source that answers. One step needs no mode, so none is asked."""
    stated = roadmap.front.get("execution.mode", "").partition("#")[0].strip().lower()
    if run != "step" and asked:
        return Mode(asked, 1, "invocation")
    if run != "step" and stated in MODES:
        return Mode(stated, 2, "front matter")
    return Mode({"full": "autonomous", "step": "interactive"}.get(run or "", "phase-checkpoints"), 3, "kind of run")
