"""What a scope's reviews allow: readiness, the breaker, a passing review, acceptance runs and milestones."""

from collections.abc import Callable, Iterable

from xledger.ledger.errors import GateRefusal, Refusal, command
from xledger.ledger.formats.exact_json import object_of, text_of
from xledger.ledger.review.events import CONTINUE, SPLIT, STOP, Bound, Decided, Review, ReviewRecorded
from xledger.ledger.scope.criteria import EVIDENCE, criteria, meaning
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import digest

ATTEMPTS = 2
"""Failed reviews that need nobody's leave. `continue-fix` allows one more."""
ACCEPTANCE_POINTER = "verify:ac@"

IsCurrent = Callable[[Bound], bool]
"""Whether the work is still as it stood then."""


def require_not_ended(scope: Scope, review: Review) -> None:
    """No edit, restore or change of policy gets round a terminal decision."""
    if review.decision and review.is_terminal:
        replacement = review.decision.replacement
        message = f"{scope.name} was ended by the decision {review.decision.decision}."
        fix = command("next", replacement) if replacement else f"A person must {command('scope:cancel', scope.name)}"
        raise GateRefusal("terminal-decision", message, fix)


def is_tripped(scope: Scope, review: Review) -> bool:
    leave = review.decision is not None and review.decision.plan == meaning(scope.brief)
    return review.failures >= ATTEMPTS + leave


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
        raise GateRefusal("not-ready", message, f"Close the gaps in {scope.place.path}.", gaps=verdict.gaps)


def require_pass(scope: Scope, review: Review, is_current: IsCurrent) -> None:
    latest = review.latest
    if latest is None:
        code, cause = "review-missing", "it has had none"
    elif latest.outcome == "failed":
        code, cause = "review-failed", f"the last one had {latest.blocking} blocking findings, to be fixed first"
    elif latest.outcome == "unverified":
        code, cause = "review-unverified", f"the last one is unverified: {latest.fault}"
    elif latest.plan != meaning(scope.brief) or not is_current(latest):
        code, cause = "review-stale", "its pass is stale, since the diff or the plan has changed"
    else:
        return
    fix = command("review:record", scope.name, "--file", "VERDICT.json")
    raise GateRefusal(code, f"{scope.name} needs a passing review, and {cause}.", fix)


def require_new(review: Review, payload: ReviewRecorded) -> None:
    """cohorte leaves its verdict file in place, where it would make a stale pass good again."""
    last = review.latest
    if (
        last
        and payload.source
        and payload.source == last.source
        and (payload.diff, payload.plan) != (last.diff, last.plan)
    ):
        raise GateRefusal("report-reused", "That report is on record already, for earlier work.", "Review it again.")


def require_acceptance(scope: Scope, review: Review, is_current: IsCurrent) -> None:
    """A failed run stands until one passes. Evidence from a run holds only for that work and those commands."""
    ran = review.acceptance
    pointers = (text_of(object_of(each.item.fields.get(EVIDENCE)).get("pointer")) for each in criteria(scope.brief))
    commands = scope.brief.acceptance_commands
    if not (ran and commands and (not ran.passed or any(each.startswith(ACCEPTANCE_POINTER) for each in pointers))):
        return
    if not ran.passed or [line for line, _ in ran.results] != commands or not is_current(ran):
        cause = "the work or the commands have changed since they ran" if ran.passed else "their last run failed"
        message = f"{scope.name} has acceptance commands, and {cause}."
        raise GateRefusal("acceptance-stale", message, command("verify:ac", scope.name))


def decide(
    scope: Scope, review: Review, decision: str, reason: str | None, caller: set[str | None], *, breaker: bool
) -> Decided:
    require_not_ended(scope, review)
    if not (breaker and is_tripped(scope, review) and scope.folder == "active"):
        cause = "the breaker has not tripped on active work" if breaker else "policy remediationBreaker is off"
        raise Refusal("no-decision-due", f"{scope.name} needs no decision: {cause}.", command("next", scope.name))
    if own := sorted(filter(None, caller & {*review.parties, *(scope.holder or ())[:2]})):
        message = f"{own[0]} has held, built or reviewed {scope.name}, so someone else must decide."
        raise GateRefusal("not-independent", message, "Ask someone else to run this, with their own --actor.")
    if decision not in _choices(review):
        message = f"{scope.name} has failed {review.failures} reviews, and gets no more."
        raise GateRefusal("attempts-spent", message, f"Decide {SPLIT} or {STOP}.")
    return Decided(decision, reason, meaning(scope.brief))


def plan_of(milestone: Scope, tasks: Iterable[Scope]) -> str:
    """The digest that an authorisation is bound to."""
    plans = sorted(f"{each.name} {meaning(each.brief)}" for each in (milestone, *tasks))
    return digest("\n".join(plans).encode())


def authorisation(review: Review, plan: str) -> str:
    return "none" if review.authorized is None else "current" if review.authorized == plan else "stale"


def require_authorised(task: Scope, milestone: Scope, review: Review, plan: str) -> None:
    if (state := authorisation(review, plan)) != "current":
        cause = "whose plan has changed since it was authorised" if state == "stale" else "which is not authorised"
        message = f"{task.name} is part of {milestone.name}, {cause}."
        raise GateRefusal("not-authorized", message, command("milestone:authorize", milestone.name))


def _choices(review: Review) -> list[str]:
    return [CONTINUE] * (review.failures <= ATTEMPTS) + [SPLIT, STOP]
