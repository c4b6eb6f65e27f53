"""A roadmap's own events. It also has those of every text file."""

from typing import ClassVar

from xledger.ledger import text_file
from xledger.ledger.formats.roadmap import lines_of
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.text_file import TextFile, Written


@payload
class StepChanged(Payload):
    """Line number `line`, counting from 0, now reads `text`. Its line end stays as it was."""

    STATE: ClassVar[str]

    step: str
    title: str
    line: int
    text: str
    reason: str | None


@payload
class StepDone(StepChanged):
    """`command` holds the step's `verify:` commands, if it has any. They passed at `commit`."""

    TYPE, STATE = "step.done", "done"

    command: str | None = None
    commit: str | None = None


class StepDeferred(StepChanged):
    TYPE, STATE = "step.deferred", "deferred"


class StepCancelled(StepChanged):
    TYPE, STATE = "step.cancelled", "cancelled"


class StepDropped(StepChanged):
    """A person cancelled a step that had been deferred."""

    TYPE, STATE = "step.dropped", "cancelled"


class StepReopened(StepChanged):
    TYPE, STATE = "step.reopened", "open"


@payload
class OutcomeRecorded(Payload):
    """How a run ended, with the steps that were still open and the blockers that they waited on."""

    TYPE = "roadmap.outcome_recorded"

    outcome: str
    open: list[str]
    blockers: list[str]
    condition: str | None
    pr: int | None
    evidence: list[str]
    reason: str | None


class Archived(Written):
    TYPE = "roadmap.archived"


def _evolve(state: TextFile | None, payload: Payload, event: Event) -> TextFile | None:
    if not (state and isinstance(payload, StepChanged)):
        return text_file.evolve(state, payload, event)
    lines = lines_of(state.text)
    old = lines[payload.line]
    line_end = old[len(old.rstrip("\r\n")) :]
    lines[payload.line] = payload.text + line_end
    return state._replace(text="".join(lines))


STEP_EVENTS = (StepDone, StepDeferred, StepCancelled, StepDropped, StepReopened)
ROADMAP = text_file.subject("roadmap", [*STEP_EVENTS, OutcomeRecorded, Archived], _evolve)
