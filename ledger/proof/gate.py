"""The gates of proof: what runs add to the evidence gate, and what a strict policy asks of a completion."""

from typing import TYPE_CHECKING

from xledger.ledger.errors import GateRefusal, command
from xledger.ledger.proof.basis import RUN_POINTER, Known, basis, has_passed, is_cancelled, latest_run, pointer_of
from xledger.ledger.review.events import Review
from xledger.ledger.review.gate import IsCurrent, review_needed
from xledger.ledger.scope.criteria import criteria
from xledger.ledger.scope.evidence_gate import Judgement, is_test
from xledger.ledger.scope.state import Scope

if TYPE_CHECKING:
    from xledger.ledger.policy.fields import Policy

_NOT_OBSERVED = {
    Known.STATED: "its evidence is only stated, and policy asks for a run",
    Known.TYPED: "its evidence was typed into the brief",
    Known.TICKED: "it was closed in the brief, with no evidence",
}


def with_runs(scope: Scope, judged: Judgement, review: Review, policy: "Policy", is_current: IsCurrent) -> Judgement:
    """The judgement of a criterion's record, once its runs and the policy have had their say."""
    criterion = judged.criterion
    known, run = basis(scope, review, criterion).known, latest_run(review, criterion)
    if known == Known.TYPED_WAIVER and policy["requirePersonToWaive"]:
        cause = "its waiver was typed into the brief, and policy asks for a person's"
        judged = judged._replace(outcome="invalid", cause=cause)
    elif known in (Known.WAIVED, Known.TYPED_WAIVER, Known.CANCELLED):
        return judged
    needs_run = policy["requireObservedEvidence"] and is_test(criterion)
    judged = judged._replace(can_run_again=bool(run and run.ran.command), needs_run=needs_run or bool(run))
    if run and not run.ran.passed:
        return judged._replace(outcome="failed", cause=f"its last run failed: {run.ran.failure}")
    if not judged.met:
        return judged
    if run and pointer_of(criterion).startswith(RUN_POINTER) and not is_current(run.ran):
        return judged._replace(outcome="stale", cause="stale: the work has changed since it ran")
    if policy["requireObservedEvidence"] and known in _NOT_OBSERVED and (needs_run or known != Known.STATED):
        return judged._replace(outcome="invalid", cause=_NOT_OBSERVED[known])
    return judged


def unreviewed_commands(scope: Scope, review: Review) -> list[str]:
    """The criteria that are now met by another command than the one that the latest reviewer could see."""
    found = []
    for each in criteria(scope.brief):
        run, seen = latest_run(review, each), review.reviewed_runs.get(each.key)
        if run and (seen.ran.asked != run.ran.asked if seen else not each.check):
            found.append(each.label)
    return found


def require_reviewed_commands(scope: Scope, review: Review) -> None:
    if labels := unreviewed_commands(scope, review):
        raise review_needed(
            scope, "review-stale", f"its reviewer has not seen the command for item {', '.join(labels)}"
        )


def has_criteria(scope: Scope) -> bool:
    return not all(is_cancelled(scope, each) for each in criteria(scope.brief))


def require_criteria(scope: Scope) -> None:
    if not has_criteria(scope):
        message = f"Cannot complete {scope.name}: it has no criterion, and policy asks for at least one."
        raise GateRefusal("no-criteria", message, f"Add what must be true to plan.items of {scope.place.path}.")


def acceptance_gap(scope: Scope, review: Review, is_current: IsCurrent) -> str | None:
    """Why the brief's acceptance commands have no current pass. None if they have one, or if there are none."""
    if not scope.brief.acceptance_commands:
        return None
    if review.acceptance is None:
        return "were never run"
    if not review.acceptance.passed:
        return "failed when they last ran"
    if not (has_passed(scope, review) and is_current(review.acceptance)):
        return "have not run since they or the work changed"
    return None


def require_acceptance_run(scope: Scope, review: Review, is_current: IsCurrent) -> None:
    if gap := acceptance_gap(scope, review, is_current):
        message = f"Cannot complete {scope.name}: its acceptance commands {gap}."
        raise GateRefusal("acceptance-stale", message, command("verify:ac", scope.name))
