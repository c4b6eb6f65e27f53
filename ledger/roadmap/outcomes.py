"""How a run may say that it ended. Each claim is checked against the roadmap as it now stands."""

import re

from xledger.ledger.errors import BadUsage, GateRefusal, command
from xledger.ledger.formats.roadmap import Step
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.roadmap.audit import RoadmapAudit
from xledger.ledger.roadmap.choices import HALTS
from xledger.ledger.roadmap.events import OutcomeRecorded
from xledger.ledger.roadmap.state import RoadmapFile
from xledger.ledger.roadmap.steps import find
from xledger.ledger.wording import first_few

_EVIDENCE_FOR_ONE_STEP = r"(?P<step>@?[A-Z0-9][0-9A-Za-z]{0,3}(?:\.[0-9]+[a-z]?)*)=(?P<pointer>.*)"
_STEPS_SHOWN = 10


class Claim(NamedTuple):
    """How a run says that it ended."""

    outcome: str
    condition: str | None = None
    """For `halt`: what stopped the run."""
    pr: int | None = None
    """For `superseded`: the merged pull request that did the work."""
    evidence: tuple[str, ...] = ()
    """Each is `STEP=POINTER`, or a bare pointer that covers every step."""
    reason: str | None = None


def decide(file: RoadmapFile, claim: Claim) -> OutcomeRecorded:
    """The event that records the claim. One that the roadmap does not bear out is refused."""
    open_steps = file.roadmap.having("open")
    if claim.outcome == "complete":
        _require_complete(file)
    elif claim.outcome == "halt":
        _require_explained(claim)
    elif not open_steps:
        message = f"No step is open, so the run is not {claim.outcome}."
        raise GateRefusal("nothing-open", message, command("roadmap:outcome", file.path, "complete"))
    elif claim.outcome == "blocked":
        doable = [step for step in open_steps if not _external_blockers(file, step)]
        message = "No open blocker that is beyond an agent holds these steps:"
        _require_none(doable, "work-remains", message, command("roadmap:next", file.path))
    else:
        _require_evidence(file, claim)
    refs = [step.ref for step in open_steps]
    blockers = sorted({name for step in open_steps for name in _external_blockers(file, step)})
    return OutcomeRecorded(claim.outcome, refs, blockers, claim.condition, claim.pr, list(claim.evidence), claim.reason)


def require_properly_closed(audit: RoadmapAudit) -> None:
    """Refuse if an edit to the file has got round a step's checks, or round the person who must drop a deferral."""
    if deleted := audit.deleted_deferrals():
        message = "\n  ".join(["These steps were deferred, and then deleted from the file:", *deleted[:_STEPS_SHOWN]])
        cancel = command("roadmap:step", audit.path, "STEP", "cancel", "--reason", "REASON", "--confirm")
        fix = f"Put their lines back. A person can then cancel them: {cancel}"
        raise GateRefusal("deferral-deleted", message, fix, steps=deleted)
    closed = audit.closed_by_hand()
    arguments = {"done": ["done"], "cancelled": ["cancel", "--reason", "REASON", "--confirm"]}
    fix = "\n".join(command("roadmap:step", audit.path, step.ref, *arguments[step.state]) for step in closed)
    _require_none(closed, "closed-by-hand", "These were closed in the file, but take a passing run or a person:", fix)


def _require_complete(file: RoadmapFile) -> None:
    open_steps = file.roadmap.having("open")
    _require_none(open_steps, "steps-open", "These steps are open:", command("roadmap:next", file.path))
    audit = RoadmapAudit(file.stream)
    blocked = [step for step in audit.roadmap.steps if _was_put_aside_while_blocked(audit, step)]
    message = "These steps are blocked, and putting them aside finishes nothing:"
    fix = f"{command('roadmap:step', audit.path, 'STEP', 'reopen')}, and report `blocked`"
    _require_none(blocked, "blocked-step-deferred", message, fix)
    require_properly_closed(audit)


def _was_put_aside_while_blocked(audit: RoadmapAudit, step: Step) -> bool:
    """Any blocker that the step has ever named counts, so deleting the annotation does not help."""
    history = audit.history[step.title]
    if step.state not in ("deferred", "cancelled") or history.is_dropped:
        return False
    return not all(each.is_settled for each in audit.roadmap.blockers_of(step, *history.blocked_by))


def _require_explained(claim: Claim) -> None:
    if not (claim.condition and (claim.evidence or claim.reason)):
        message = "A halt needs its --condition, and --evidence or --reason."
        raise BadUsage("halt-unexplained", message, f"Give one of {', '.join(HALTS)}.")


def _require_evidence(file: RoadmapFile, claim: Claim) -> None:
    fix = "Pass --pr N, and --evidence STEP=POINTER for each open step."
    if not (claim.pr and claim.evidence):
        raise GateRefusal("evidence-missing", "`superseded` needs the merged pull request, and evidence.", fix)
    matches = [re.fullmatch(_EVIDENCE_FOR_ONE_STEP, each) for each in claim.evidence]
    covered = [find(file.roadmap, file.path, each["step"]) for each in matches if each and each["pointer"].strip()]
    if all(matches):  # otherwise there is a bare pointer, which covers every step
        uncovered = [step for step in file.roadmap.having("open") if step not in covered]
        _require_none(uncovered, "evidence-missing", "These steps have no evidence:", fix)


def _external_blockers(file: RoadmapFile, step: Step) -> list[str]:
    return [each.id for each in file.roadmap.open_blockers_of(step) if each.is_external]


def _require_none(steps: list[Step], code: str, message: str, fix: str) -> None:
    """If there are any such steps, refuse and list them."""
    if steps:
        lines = first_few([f"{each.ref}: {each.title}" for each in steps], _STEPS_SHOWN)
        raise GateRefusal(code, "\n  ".join([message, *lines]), fix, steps=[each.ref for each in steps])
