"""What each gate checks, and the facts that it needs. `lifecycle.py` says which action meets which gate.

The code for reviews, handoffs and dependencies is imported only for a scope that has any, since most have none.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Protocol

from xledger.ledger.formats.paths import IN_PROGRESS
from xledger.ledger.policy.defaults import ASKING_FOR_REVIEW
from xledger.ledger.scope import evidence_gate, transitions
from xledger.ledger.scope.state import Scope

if TYPE_CHECKING:
    from xledger.ledger.handoff.events import Handoff
    from xledger.ledger.lease.gate import Lease
    from xledger.ledger.policy.fields import Policy
    from xledger.ledger.project_checks.invariants import Modules
    from xledger.ledger.review.events import Bound, Review
    from xledger.ledger.store.stream import Stream


class Gate(StrEnum):
    # Gates on the caller.
    PERSON = "person"
    LEASE = "lease"
    TOKEN = "token"
    # Gates on the state of the work.
    ADDRESSEE = "addressee"
    WIP_CAP = "wip-cap"
    NAME = "name"
    PLAN = "plan"
    DEPENDENCIES = "dependencies"
    MILESTONE = "milestone"
    MEMORY = "memory"
    RUNNING = "running"
    NOT_REQUEUED = "not-requeued"
    INVARIANTS = "invariants"
    NOT_ENDED = "not-ended"
    BREAKER = "breaker"
    READY = "ready"
    EVIDENCE = "evidence"
    REVIEW = "review"
    ACCEPTANCE = "acceptance"
    CRITERIA = "criteria"
    NOT_WEAKENED = "not-weakened"
    INDEPENDENT = "independent"


if TYPE_CHECKING:  # making a protocol class takes time that every command would pay

    class Asker(Protocol):
        """Who asks to act."""

        @property
        def actor(self) -> str: ...
        @property
        def session(self) -> str | None: ...
        @property
        def writer_token(self) -> str | None: ...
        @property
        def is_person(self) -> bool: ...
        @property
        def person(self) -> str | None: ...

    class RecordedFacts(Protocol):
        """The facts that history keeps, so that a later check can ask the gates that need no others."""

        @property
        def policy(self) -> Policy: ...

        def review(self, scope: Scope) -> Review | None:
            """None if nothing has been recorded about the scope's reviews."""

        def is_current(self, review: Review, judged: Bound) -> bool:
            """Whether the work is still as it was when it was reviewed or tested."""

        def signed_waivers(self, scope: Scope) -> frozenset[str] | None:
            """The criteria whose waivers an allowed signer has signed. None if no signature is required."""

        def history(self, scope: Scope) -> Sequence[Stream[Scope]]:
            """The scope's stream under each name that it has had, oldest first."""

        def is_acknowledged(self, finding: str) -> bool:
            """Whether a person has closed the finding, with a signature if policy requires one."""

    class Facts(RecordedFacts, Protocol):
        """All that the gates ask about beyond the scope itself. Each fact is loaded only when a gate asks for it."""

        @property
        def caller(self) -> Asker: ...
        @property
        def now(self) -> datetime: ...
        @property
        def adding(self) -> int:
            """How many scopes the action brings into progress. Only in a batch is it more than one."""

        def lease(self) -> Lease | None: ...
        def handoff(self, scope: Scope) -> Handoff | None: ...
        def in_progress(self) -> int: ...
        def modules(self) -> Modules: ...

        def memory(self) -> str:
            """Whether the project memory is stale, unapproved or approved."""

        def dependencies(self, scope: Scope) -> dict[str, Scope | None]:
            """As this checkout has them, by name. None for a name that no scope has here."""

        def elsewhere(self, name: str) -> tuple[str, str] | None:
            """The status and the place of a scope that has got further in another checkout."""

        def authorization(self, milestone: Scope) -> Review | None:
            """The milestone's review stream, as far as this checkout has it."""

        def needs(self, name: str) -> Iterable[str]:
            """What any other scope waits for, so that a cycle can be named."""

        def milestones(self, scope: Scope) -> Iterable[tuple[Scope, list[Scope]]]:
            """Each parent of the scope, with all of that parent's children."""


def require_token(scope: Scope, facts: "Facts") -> None:
    if handoff := facts.handoff(scope):
        from xledger.ledger.handoff.rules import require_writer

        require_writer(handoff, scope.name, facts.caller.writer_token)


def _require_addressee(scope: Scope, facts: "Facts") -> None:
    if handoff := facts.handoff(scope):
        from xledger.ledger.handoff.rules import require_addressee

        require_addressee(handoff, scope.name, {facts.caller.actor, facts.caller.session})


def _require_wip_room(scope: Scope, facts: "Facts") -> None:
    if scope.folder not in IN_PROGRESS:
        transitions.require_wip_room(facts.in_progress(), facts.adding, facts.policy["wipCap"])


def require_dependencies(scope: Scope, facts: "Facts") -> None:
    if scope.brief.dependencies:
        from xledger.ledger.scope import dependencies

        statuses = {
            name: found and dependencies.status_of(found, needs_review=needs_review(facts.policy))
            for name, found in facts.dependencies(scope).items()
        }
        waiting = (name for name, status in statuses.items() if status != "completed")
        elsewhere = {name: found for name in waiting if (found := facts.elsewhere(name))}
        dependencies.require_met(scope, statuses, facts.needs, elsewhere)


def _require_milestone(scope: Scope, facts: "Facts") -> None:
    if facts.policy["requireMilestoneAuthorization"]:
        from xledger.ledger.review import gate
        from xledger.ledger.review.events import Review

        for milestone, tasks in facts.milestones(scope):
            review = facts.authorization(milestone) or Review()
            gate.require_authorized(scope, milestone, review, gate.plan_of(milestone, tasks))


def _require_memory(scope: Scope, facts: "Facts") -> None:
    if facts.policy["requireProjectMemory"]:
        from xledger.ledger.project_checks.memory import require_approved

        require_approved(facts.memory())


def _require_running(scope: Scope, facts: "Facts") -> None:
    from xledger.ledger.scope.preflight import require_running

    require_running(scope)


def _require_invariants(scope: Scope, facts: "Facts") -> None:
    if entries := facts.policy["projectInvariants"]:
        from xledger.ledger.project_checks.invariants import require_covered

        require_covered(scope, entries, scope.brief.fence[0], facts.modules)


def _require_not_ended(scope: Scope, facts: "RecordedFacts") -> None:
    if review := facts.review(scope):
        from xledger.ledger.review.gate import require_not_ended

        require_not_ended(scope, review)


def _require_not_tripped(scope: Scope, facts: "RecordedFacts") -> None:
    if (review := facts.review(scope)) and facts.policy["remediationBreaker"]:
        from xledger.ledger.review.gate import require_not_tripped

        require_not_tripped(scope, review)


def _require_ready(scope: Scope, facts: "RecordedFacts") -> None:
    if review := facts.review(scope):
        from xledger.ledger.review.gate import require_ready

        require_ready(scope, review)


def _require_not_requeued(scope: Scope, facts: "Facts") -> None:
    if scope.requeues:
        transitions.require_not_requeued(scope)
        transitions.require_not_taken_from(scope, facts.history(scope), facts.caller.actor, facts.caller.session)


def judged_criteria(scope: Scope, facts: "RecordedFacts") -> list[evidence_gate.Judgement]:
    """How each criterion stands, by its record, its runs and the policy."""
    judged = evidence_gate.judgements(scope, facts.signed_waivers(scope))
    review, policy = facts.review(scope), facts.policy
    if not (review or policy["requireObservedEvidence"] or policy["requirePersonToWaive"]):
        return judged
    from xledger.ledger.proof.gate import with_runs
    from xledger.ledger.review.events import Review

    review = review or Review()
    return [with_runs(scope, each, review, policy, partial(facts.is_current, review)) for each in judged]


def needs_review(policy: "Policy") -> bool:
    return any(map(policy.get, ASKING_FOR_REVIEW))


def _require_criteria(scope: Scope, facts: "RecordedFacts") -> None:
    if facts.policy["requireCriteria"]:
        from xledger.ledger.proof.gate import require_criteria

        require_criteria(scope)


def _require_not_weakened(scope: Scope, facts: "RecordedFacts") -> None:
    if facts.policy["requirePersonToWeakenCriteria"]:
        from xledger.ledger.proof import weakening

        unmended = (each for each in weakening.weakenings(facts.history(scope)) if not each.is_mended(scope))
        weakening.require_none(scope, [each for each in unmended if not facts.is_acknowledged(each.id)])


def _require_independent(scope: Scope, facts: "Facts") -> None:
    if facts.policy["requireIndependentReview"]:
        from xledger.ledger.proof import builders
        from xledger.ledger.review.events import Review

        reviewer = builders.Party(facts.caller.actor, facts.caller.session, facts.caller.person)
        built_by = builders.builders(facts.history(scope), facts.review(scope) or Review())
        builders.require_independent(scope, builders.dependence(reviewer, built_by), "the caller")


def _require_review(scope: Scope, facts: "RecordedFacts") -> None:
    if needs_review(facts.policy):
        from xledger.ledger.review.events import Review
        from xledger.ledger.review.gate import require_pass

        review = facts.review(scope) or Review()
        require_pass(scope, review, partial(facts.is_current, review))
        if facts.policy["requireObservedEvidence"]:
            from xledger.ledger.proof.gate import require_reviewed_commands

            require_reviewed_commands(scope, review)
        if facts.policy["requireIndependentReview"]:
            from xledger.ledger.proof import builders

            builders.require_independent(scope, builders.self_review(facts.history(scope), review), "its reviewer")


def _require_acceptance(scope: Scope, facts: "RecordedFacts") -> None:
    if review := facts.review(scope):
        from xledger.ledger.review.gate import require_acceptance

        require_acceptance(scope, review, partial(facts.is_current, review))
    if facts.policy["requireAcceptanceRun"]:
        from xledger.ledger.proof.gate import require_acceptance_run
        from xledger.ledger.review.events import Review

        review = review or Review()
        require_acceptance_run(scope, review, partial(facts.is_current, review))


RECORDED_CHECKS: dict[Gate, Callable[[Scope, "RecordedFacts"], None]] = {
    Gate.NAME: lambda scope, facts: transitions.require_conventional_name(scope),
    Gate.PLAN: lambda scope, facts: transitions.require_startable_plan(scope),
    Gate.NOT_ENDED: _require_not_ended,
    Gate.BREAKER: _require_not_tripped,
    Gate.READY: _require_ready,
    Gate.EVIDENCE: lambda scope, facts: evidence_gate.require_met(scope, judged_criteria(scope, facts)),
    Gate.CRITERIA: _require_criteria,
    Gate.NOT_WEAKENED: _require_not_weakened,
    Gate.REVIEW: _require_review,
    Gate.ACCEPTANCE: _require_acceptance,
}
"""The gates that can be asked again later, from history alone."""

STATE_CHECKS: dict[Gate, Callable[[Scope, "Facts"], None]] = {
    Gate.ADDRESSEE: _require_addressee,
    Gate.WIP_CAP: _require_wip_room,
    Gate.DEPENDENCIES: require_dependencies,
    Gate.MILESTONE: _require_milestone,
    Gate.MEMORY: _require_memory,
    Gate.RUNNING: _require_running,
    Gate.NOT_REQUEUED: _require_not_requeued,
    Gate.INVARIANTS: _require_invariants,
    Gate.INDEPENDENT: _require_independent,
    **RECORDED_CHECKS,
}
"""Every gate on the state of the work. Each raises a refusal, or returns if the gate is passed."""
