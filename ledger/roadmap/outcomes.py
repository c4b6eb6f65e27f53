"""How a run may say that it ended. Each claim is worked out again from the roadmap as it now stands."""

import re

from xledger.ledger.errors import BadUsage, GateRefusal, command
from xledger.ledger.formats.roadmap import Roadmap, Step
from xledger.ledger.roadmap.audit import RoadmapAudit
from xledger.ledger.roadmap.events import OutcomeRecorded
from xledger.ledger.roadmap.steps import find
from xledger.ledger.store.stream import Stream
from xledger.ledger.text_file import TextFile
from xledger.ledger.wording import first_few

OUTCOMES = ("complete", "blocked", "superseded", "halt")
HALTS = ("safety-floor", "security-path", "out-of-scope", "failing-gate", "ambiguity")


def decide(
    stream: Stream[TextFile],
    roadmap: Roadmap,
    outcome: str,
    condition: str | None = None,
    pr: int | None = None,
    evidence: tuple[str, ...] = (),
    reason: str | None = None,
) -> OutcomeRecorded:
    assert stream.state is not None
    path, steps = stream.state.path, roadmap.having("open")
    go_on = command("roadmap:next", path)
    external = {each.line: [b.id for b in roadmap.blocking(each) if b.is_open and b.is_external] for each in steps}
    if outcome == "complete":
        _refuse(steps, "steps-open", "These steps are open:", go_on)
        _require_unblocked(conduct := RoadmapAudit(stream))
        require_regular(conduct)
    elif outcome == "halt":
        if not (condition and (evidence or reason)):
            raise BadUsage(
                "halt-unexplained",
                "A halt needs its --condition, and --evidence or --reason.",
                f"Give one of {', '.join(HALTS)}.",
            )
    elif not steps:
        raise GateRefusal(
            "nothing-open",
            f"No step is open, so the run is not {outcome}.",
            command("roadmap:outcome", path, "complete"),
        )
    elif outcome == "blocked":
        work = [each for each in steps if not external[each.line]]
        _refuse(work, "work-remains", "No open blocker that is beyond an agent holds these steps:", go_on)
    else:
        _require_evidence(roadmap, path, pr, evidence)
    blockers = sorted({name for names in external.values() for name in names})
    return OutcomeRecorded(outcome, [each.ref for each in steps], blockers, condition, pr, list(evidence), reason)


def require_regular(conduct: RoadmapAudit) -> None:
    if lost := conduct.lost():
        message = "\n  ".join(["These steps were deferred, and then deleted from the file:", *lost[:10]])
        fix = f"Put their lines back. A person can then cancel them: {command('roadmap:step', conduct.path, 'STEP')}"
        raise GateRefusal("deferral-deleted", message, f"{fix} cancel --reason REASON --confirm", steps=lost)
    found = conduct.irregular()
    flags = {"done": ["done"], "cancelled": ["cancel", "--reason", "REASON", "--confirm"]}
    fix = "\n".join(command("roadmap:step", conduct.path, each.ref, *flags[each.state]) for each in found)
    _refuse(found, "closed-by-hand", "These were closed in the file, but take a passing run or a person:", fix)


def _require_unblocked(conduct: RoadmapAudit) -> None:
    """A blocker holds a step that once named it, unless a person dropped the step."""
    laundered = [
        step
        for step in conduct.roadmap.steps
        if step.state in ("deferred", "cancelled") and not (past := conduct.past[step.title]).is_dropped
        if not all(each.is_settled for each in conduct.roadmap.blocking(step, *past.blocked_by))
    ]
    reopen = f"{command('roadmap:step', conduct.path, 'STEP', 'reopen')}, and report `blocked`"
    message = "These steps are blocked, and putting them aside finishes nothing:"
    _refuse(laundered, "blocked-step-deferred", message, reopen)


def _require_evidence(roadmap: Roadmap, path: str, pr: int | None, evidence: tuple[str, ...]) -> None:
    """Each piece is `STEP=POINTER`, or else stands for every step."""
    fix = "Pass --pr N, and --evidence STEP=POINTER for each open step."
    if not (pr and evidence):
        raise GateRefusal("evidence-missing", "`superseded` needs the merged pull request, and evidence.", fix)
    pieces = [re.fullmatch(r"(@?[A-Z0-9][0-9A-Za-z]{0,3}(?:\.[0-9]+[a-z]?)*)=(.*)", each) for each in evidence]
    named = [find(roadmap, path, each[1]) for each in pieces if each and each[2].strip()]
    if all(pieces):
        bare = [each for each in roadmap.having("open") if each not in named]
        _refuse(bare, "evidence-missing", "These steps have no evidence:", fix)


def _refuse(steps: list[Step], code: str, message: str, fix: str) -> None:
    if steps:
        lines = first_few([f"{each.ref}: {each.title}" for each in steps], 10)
        raise GateRefusal(code, "\n  ".join([message, *lines]), fix, steps=[each.ref for each in steps])
