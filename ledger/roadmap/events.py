"""What can happen to a roadmap, beyond what can happen to any sheet."""

from typing import ClassVar

from xledger.ledger import text_file
from xledger.ledger.formats.roadmap import lines_of
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.text_file import TextFile, Written


@payload
class StepChanged(Payload):
    """Line number `line`, counting from 0, now reads `text` and keeps its end."""

    STATE: ClassVar[str]

    step: str
    title: str
    line: int
    text: str
    reason: str | None


@payload
class StepDone(StepChanged):
    """`command` is the step's own check, which passed at `commit`."""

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
    """How a run ended, with the steps that were open then and the blockers that held them."""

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
    lines[payload.line] = payload.text + lines[payload.line][len(lines[payload.line].rstrip("\r\n")) :]
    return state._replace(text="".join(lines))


STEP_EVENTS = (StepDone, StepDeferred, StepCancelled, StepDropped, StepReopened)
ROADMAP = text_file.subject("roadmap", [*STEP_EVENTS, OutcomeRecorded, Archived], _evolve)
