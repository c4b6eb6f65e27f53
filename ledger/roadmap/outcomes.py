"""How a run may say that it ended. Each claim is worked out again from the roadmap as it now stands."""

from ledger.errors import BadUsage, GateRefusal, command
from ledger.formats.roadmap import Roadmap, Step
from ledger.roadmap import conduct
from ledger.roadmap.events import OutcomeRecorded
from ledger.sheet import Sheet
from ledger.store.stream import Stream

OUTCOMES = ("complete", "blocked", "superseded", "halt")
HALTS = ("safety-floor", "security-path", "out-of-scope", "failing-gate", "ambiguity")


def decide(
    stream: Stream[Sheet],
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
        laundered = [
            each for each in roadmap.having("deferred") if not all(b.is_settled for b in roadmap.blocking(each))
        ]
        reopen = f"{command('roadmap:step', path, 'STEP', 'reopen')}, and report `blocked`"
        _refuse(
            laundered, "blocked-step-deferred", "These steps are blocked, and deferring them finishes nothing:", reopen
        )
        require_regular(stream, roadmap)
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
        _require_evidence(steps, pr, evidence)
    blockers = sorted({name for names in external.values() for name in names})
    return OutcomeRecorded(outcome, [each.ref for each in steps], blockers, condition, pr, list(evidence), reason)


def require_regular(stream: Stream[Sheet], roadmap: Roadmap) -> None:
    assert stream.state is not None
    found = conduct.irregular(stream, roadmap)
    flags = {"done": ["done"], "cancelled": ["cancel", "--reason", "REASON", "--confirm"]}
    fix = "\n".join(command("roadmap:step", stream.state.path, each.ref, *flags[each.state]) for each in found)
    _refuse(found, "closed-by-hand", "These were closed in the file, but take a passing run or a person:", fix)


def _require_evidence(steps: list[Step], pr: int | None, evidence: tuple[str, ...]) -> None:
    """Each piece is `STEP=POINTER`, or else stands for every step."""
    fix = "Pass --pr N, and --evidence STEP=POINTER for each open step."
    if not (pr and evidence):
        raise GateRefusal("evidence-missing", "`superseded` needs the merged pull request, and evidence.", fix)
    named = {step for step, _, pointer in (each.partition("=") for each in evidence) if pointer.strip()}
    if all("=" in each and each.partition("=")[0] in (step.ref for step in steps) for each in evidence):
        _refuse(
            [each for each in steps if each.ref not in named], "evidence-missing", "These steps have no evidence:", fix
        )


def _refuse(steps: list[Step], code: str, message: str, fix: str) -> None:
    if steps:
        lines = [f"{each.ref}: {each.title}" for each in steps[:10]] + [f"and {len(steps) - 10} more"] * (
            len(steps) > 10
        )
        raise GateRefusal(code, "\n  ".join([message, *lines]), fix, steps=[each.ref for each in steps])
