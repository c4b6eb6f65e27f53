"""What a scope's reviews allow: readiness, the breaker, a passing review, acceptance runs and milestones."""

from collections.abc import Callable, Iterable, Sequence

from xledger.ledger.digest import digest
from xledger.ledger.errors import GateRefusal, Refusal, command
from xledger.ledger.formats.exact_json import object_of, text_of
from xledger.ledger.review.events import CONTINUE, SPLIT, STOP, Authorized, Bound, Decided, Review, ReviewRecorded
from xledger.ledger.scope.criteria import EVIDENCE, Criterion, criteria, meaning
from xledger.ledger.scope.state import Scope
from xledger.ledger.wording import counted

ATTEMPTS = 2
"""How many failed reviews trip the breaker. The decision `continue-fix` allows one more."""
ACCEPTANCE_POINTER = "verify:ac@"
"""Starts the pointer of the evidence that an acceptance run records. The digest of the work follows it."""

IsCurrent = Callable[[Bound], bool]
"""Whether the work is still as it was when it was reviewed or tested."""


def require_not_ended(scope: Scope, review: Review) -> None:
    """A decision to split or to stop is final. No edit, restore or change of policy gets round it."""
    if review.decision and review.is_terminal:
        replacement = review.decision.replacement
        message = f"{scope.name} was ended by the decision {review.decision.decision}."
        closing = f"Stop, and report it. To close it: {command('scope:cancel', scope.name)}"
        fix = command("next", replacement) if replacement else closing
        raise GateRefusal("terminal-decision", message, fix)


def is_tripped(scope: Scope, review: Review) -> bool:
    """A decision allows one more attempt, but only at the plan that it was made for."""
    may_continue = review.decision is not None and review.decision.plan == meaning(scope.brief)
    return review.failures >= (ATTEMPTS + 1 if may_continue else ATTEMPTS)


def require_not_tripped(scope: Scope, review: Review) -> None:
    if is_tripped(scope, review):
        message = f"{scope.name} has failed {review.failures} reviews, so someone else must decide how it goes on."
        fix = command("remediation:decide", scope.name, "--decision", "|".join(_choices(review)), "--reason", "REASON")
        raise GateRefusal("decision-needed", message, fix)


def require_ready(scope: Scope, review: Review) -> None:
    """A verdict of NOT-READY holds until the plan changes or is judged again."""
    verdict = review.readiness
    if verdict and verdict.verdict == "NOT-READY" and verdict.plan == meaning(scope.brief):
        message = f"{scope.name} was judged NOT-READY: {'; '.join(verdict.gaps) or 'no gap was named'}."
        raise GateRefusal("not-ready", message, _close_the_gaps(scope), gaps=verdict.gaps)


def require_pass(scope: Scope, review: Review, is_current: IsCurrent) -> None:
    latest = review.latest
    if latest is None:
        code, cause = "review-missing", "it has had none"
    elif latest.outcome == "failed":
        code, cause = "review-failed", f"the last one had {counted(latest.blocking or 0, 'blocking finding')} to fix"
    elif latest.outcome == "unverified":
        code, cause = "review-unverified", f"the last one is unverified: {latest.fault}"
    elif latest.plan != meaning(scope.brief) or not is_current(latest):
        code, cause = "review-stale", "its pass is stale, since the diff or the plan has changed"
    else:
        return
    raise review_needed(scope, code, cause)


def review_needed(scope: Scope, code: str, cause: str) -> GateRefusal:
    ask = "Address the findings, then have" if code == "review-failed" else "Have"
    fix = f"{ask} someone else review it: {command('review:record', scope.name, '--file', 'VERDICT.json')}"
    return GateRefusal(code, f"{scope.name} needs a passing review, and {cause}.", fix)


def require_new_report(review: Review, payload: ReviewRecorded) -> None:
    """cohorte leaves its verdict file in place. Recording that file again must not pass work that has since changed."""
    last = review.latest
    is_same_report = last and payload.source and payload.source == last.source
    if last and is_same_report and (payload.diff, payload.plan) != (last.diff, last.plan):
        raise GateRefusal("report-reused", "That report is on record already, for earlier work.", "Review it again.")


def has_acceptance_evidence(criterion: Criterion) -> bool:
    """Whether the criterion's evidence comes from an acceptance run."""
    return text_of(object_of(criterion.item.fields.get(EVIDENCE)).get("pointer")).startswith(ACCEPTANCE_POINTER)


def require_acceptance(scope: Scope, review: Review, is_current: IsCurrent) -> None:
    """A failed run stops completion until one passes. A run is evidence only for that work and those commands."""
    ran, commands = review.acceptance, scope.brief.acceptance_commands
    if not (ran and commands):
        return
    if ran.passed:
        if not any(map(has_acceptance_evidence, criteria(scope.brief))):
            return
        if [line for line, _ in ran.results] == commands and is_current(ran):
            return
    cause = "the work or the commands have changed since they ran" if ran.passed else "their last run failed"
    message = f"{scope.name} has acceptance commands, and {cause}."
    raise GateRefusal("acceptance-stale", message, command("verify:ac", scope.name))


def decide_remediation(
    scope: Scope, review: Review, decision: str, reason: str | None, deciders: set[str | None], *, breaker: bool
) -> Decided:
    """`deciders` is the caller's actor and session. `breaker` is whether policy turns the breaker on."""
    require_not_ended(scope, review)
    if not (breaker and is_tripped(scope, review) and scope.folder == "active"):
        cause = "the breaker has not tripped on active work" if breaker else "policy remediationBreaker is off"
        raise Refusal("no-decision-due", f"{scope.name} needs no decision: {cause}.", command("next", scope.name))
    holders = {scope.holder.actor, scope.holder.session} if scope.holder else set()
    if involved := sorted(filter(None, deciders & (review.parties | holders))):
        message = f"{involved[0]} has held, built or reviewed {scope.name}, so someone else must decide."
        raise GateRefusal("not-independent", message, "Ask someone else to run this, with their own --actor.")
    if decision not in _choices(review):
        message = f"{scope.name} has failed {review.failures} reviews, and gets no more."
        raise GateRefusal("attempts-spent", message, f"Decide {SPLIT} or {STOP}.")
    return Decided(decision, reason, meaning(scope.brief))


def plan_of(milestone: Scope, tasks: Iterable[Scope]) -> str:
    """The digest that an authorisation is bound to."""
    plans = sorted(f"{each.first_name} {meaning(each.brief)}" for each in (milestone, *tasks))
    return digest("\n".join(plans).encode())


def authorize(
    milestone: Scope, tasks: Sequence[Scope], review: Review, expected: str | None, reason: str | None
) -> list[Authorized]:
    """No event if this plan is authorised already. If `expected` is given, the plan's digest must start with it."""
    if not tasks:
        fix = command("scope:create", "--title", "TASK", "--parent", milestone.name)
        raise Refusal("no-tasks", f"{milestone.name} has no tasks, so it is no milestone.", fix)
    plan = plan_of(milestone, tasks)
    if expected and not plan.startswith(expected):
        fix = command("milestone:progress", milestone.name)
        raise Refusal("plan-changed", f"The plan's digest is now {plan}.", fix)
    return [] if review.authorized == plan else [Authorized(plan, reason)]


def authorization(review: Review, plan: str) -> str:
    """`none`, `current`, or `stale` if it was another plan that was authorised."""
    if review.authorized is None:
        return "none"
    return "current" if review.authorized == plan else "stale"


def require_authorized(task: Scope, milestone: Scope, review: Review, plan: str) -> None:
    if (state := authorization(review, plan)) != "current":
        cause = "whose plan has changed since it was authorised" if state == "stale" else "which is not authorised"
        message = f"{task.name} is part of {milestone.name}, {cause}."
        raise GateRefusal("not-authorized", message, command("milestone:authorize", milestone.name))


def _choices(review: Review) -> list[str]:
    return [CONTINUE, SPLIT, STOP] if review.failures <= ATTEMPTS else [SPLIT, STOP]


def _close_the_gaps(scope: Scope) -> str:
    judge_again = command("readiness:record", scope.name, "--report", "VERDICT")
    fix = f"Close the gaps in {scope.place.path}, or have it judged again: {judge_again}"
    if scope.folder == "pending":
        fix += f"\nIf the hook denies that edit, make the brief a proposal again: {command('scope:demote', scope.name)}"
    return fix
