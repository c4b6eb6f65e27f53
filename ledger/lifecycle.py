"""The gate table: which gates each action meets, and in which order. Every way in to the ledger asks here.

An action is a verb's name. Where a flag or a case changes the gates, it is a row of its own, named after the verb.
An exemption is a gate that a row leaves out. `gates.py` says what each gate checks.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from xledger.ledger.authority.persons import person_required
from xledger.ledger.errors import GateRefusal
from xledger.ledger.gates import RECORDED_CHECKS, STATE_CHECKS, Gate, require_token
from xledger.ledger.lease.gate import Lease, require_admitted
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Payload

if TYPE_CHECKING:
    from xledger.ledger.gates import Asker, Facts, RecordedFacts
    from xledger.ledger.store.stream import Stream

Rule = Callable[[Scope], Sequence[Payload]]
"""Gives the events of an action, or none if there is nothing to do. It refuses a scope in the wrong folder."""

WORK = "work"
"""Building or fixing a running scope. No verb does that: the hook, `drive` and `next` ask on an agent's behalf."""
RESTORE_WAIVER = "scope:undo (bringing back a waiver)"
RESTORE_IN_PROGRESS = "scope:undo (bringing back pending or active work that was removed)"
DROP_DEFERRED_STEP = "roadmap:step (cancelling a deferred step)"
TAKE_OVER = "scope:activate (taking over running work from another worktree)"
RECORD_RITUAL = "verify:session-ritual (the gated tier, by a caller with a session id)"
DRIVE_REVIEW = "drive (recording its reviewer's verdict)"
RECORD_DELIVERY = "scope:complete (recording the merge of completed work)"
WEAKEN_POLICY = "policy:set (weakening the policy, under requirePersonToWeakenPolicy)"
EDIT_OWN_TERMS = "scope:edit (the terms of the session's own work, if its file scope leaves out its brief)"
TAKE_FROM_WRITER = "scope:requeue (from someone who may be at work, and was handed the scope)"
OVERRIDE_BUDGET = "swarm:pre-dispatch (allowing more attempts)"
CLEAR_GATE = "verify:judgment-gates (clearing one)"
IMPORT_PAST_GATES = "import (started or ended work, into a ledger that is in use)"
FORGET_ROADMAP = "ledger:forget (a roadmap)"

_WRITER = (Gate.LEASE, Gate.TOKEN)
_TO_WORK = (Gate.NOT_ENDED, Gate.BREAKER, Gate.READY)
_TO_PROMOTE = (Gate.NAME, Gate.NOT_ENDED)
# A tripped breaker does not stop an activation, because only active work can be given the decision that resets it.
_TO_ACTIVATE = (Gate.NAME, Gate.PLAN, Gate.NOT_ENDED, Gate.ADDRESSEE, Gate.DEPENDENCIES, Gate.MILESTONE, Gate.READY)
_PROVEN = (Gate.CRITERIA, Gate.NOT_WEAKENED, Gate.EVIDENCE)
_TO_COMPLETE = (*_PROVEN, Gate.ADDRESSEE, *_TO_WORK, Gate.REVIEW, Gate.ACCEPTANCE)
_TO_START = (Gate.RUNNING, Gate.INVARIANTS, Gate.DEPENDENCIES, *_TO_WORK)


def _each(gates: tuple[Gate, ...], actions: str) -> dict[str, tuple[Gate, ...]]:
    return dict.fromkeys(actions.split(), gates)


GATES: dict[str, tuple[Gate, ...]] = {
    # Taking work forward.
    "scope:promote": (Gate.LEASE, *_TO_PROMOTE, Gate.WIP_CAP),
    "scope:promote --force": (Gate.LEASE, *_TO_PROMOTE),
    "scope:activate": (*_WRITER, *_TO_ACTIVATE),
    "next --claim": (Gate.TOKEN, *_TO_ACTIVATE),  # many agents pull from the queue in one checkout
    TAKE_OVER: (*_WRITER, Gate.NOT_ENDED),  # like `scope:claim`, it changes only who has the work, and where
    "scope:complete": (*_WRITER, Gate.NOT_REQUEUED, *_TO_COMPLETE),
    # Working on a scope.
    WORK: _TO_WORK,
    **_each(_TO_START, "xbrief:preflight verify:story-ready"),
    "verify:pr-closeout-attestable": (Gate.EVIDENCE,),
    "build:record": (*_WRITER, *_TO_WORK),
    DRIVE_REVIEW: (*_WRITER, Gate.NOT_ENDED, Gate.BREAKER),
    RECORD_DELIVERY: (Gate.LEASE,),
    **_each((*_WRITER, Gate.NOT_REQUEUED), "evidence:record evidence:run verify:ac"),
    **_each(_WRITER, "readiness:record drive scope:handoff"),
    **_each(_WRITER, "scope:block scope:unblock scope:rename scope:remove"),
    "scope:fail": (*_WRITER, Gate.ADDRESSEE),  # failing ends the handoff, and failed work can then be completed
    # An undo and a reopening also meet the gates of the status that they lead to: see `require_undo`.
    "scope:undo": _WRITER,
    "scope:reopen": (Gate.LEASE,),
    RESTORE_WAIVER: (Gate.PERSON,),
    RESTORE_IN_PROGRESS: (Gate.WIP_CAP,),  # it has passed the other gates before, and only gave up its room
    # Planning work and taking it back are not the writer's alone, so they need no token.
    **_each((Gate.LEASE,), "scope:create scope:edit scope:depend scope:decompose scope:claim"),
    **_each((Gate.LEASE,), "scope:cancel scope:restore scope:demote"),
    EDIT_OWN_TERMS: (Gate.PERSON,),  # the hook would deny the same edit to the file
    # Someone else does these for the agent that holds the lease and the token, so they ask for neither.
    "review:record": (Gate.NOT_ENDED, Gate.BREAKER, Gate.INDEPENDENT),
    "evidence:waive": (Gate.PERSON,),
    "scope:handoff --force": (Gate.PERSON,),
    "milestone:authorize": (Gate.MEMORY,),
    **_each((), "remediation:decide scope:comment scope:requeue"),
    TAKE_FROM_WRITER: (Gate.PERSON,),
    # Other changes to the project's tracked files.
    **_each((Gate.LEASE,), "backlog:close decision:write migrate:xbrief ledger:resolve ledger:forget ledger:shelve"),
    **_each((Gate.LEASE,), "migrate:category-b capacity:backfill import project-memory:reconcile"),
    IMPORT_PAST_GATES: (Gate.PERSON,),
    **_each((Gate.LEASE,), "roadmap:step roadmap:outcome roadmap:archive"),
    **_each((Gate.LEASE,), "issue:ingest issue:sync-from-xbrief reconcile:issues triage:bootstrap"),
    **_each((Gate.LEASE,), "triage:accept triage:reject triage:defer triage:needs-ac triage:mark-duplicate"),
    **_each((Gate.LEASE,), "triage:reset triage:cache-archive"),
    **_each((Gate.LEASE,), "triage:bulk-accept triage:bulk-reject triage:bulk-defer triage:bulk-needs-ac"),
    DROP_DEFERRED_STEP: (Gate.PERSON, Gate.LEASE),
    FORGET_ROADMAP: (Gate.PERSON, Gate.LEASE),
    # Swarms. A worker's own verbs meet their own rows, in its own worktree.
    **_each((Gate.LEASE,), "swarm:launch swarm:complete-cohort swarm:finalize-cohort"),
    **_each((), "swarm:pre-dispatch swarm:run subagent:steer"),
    OVERRIDE_BUDGET: (Gate.PERSON,),
    # These change the forge, and no file here. See also `OPERATIONS`.
    **_each((), "pr:open pr:wait-mergeable-and-merge pr:finish-loop directive:finish-loop scm:sync-default"),
    **_each((), "review-monitor:register review-monitor:release"),
    "scm:issue:work-claim": (Gate.LEASE,),
    # Authority.
    **_each((Gate.PERSON,), "authz:grant authz:revoke authz:uat-start authz:uat-suspend ledger:redact"),
    **_each((Gate.PERSON,), "ledger:acknowledge project-memory:approve"),
    WEAKEN_POLICY: (Gate.PERSON,),
    "verify:judgment-gates": (),
    CLEAR_GATE: (Gate.PERSON,),
    **_each((), "authz:check escalation:file escalation:resolve escalation:batch-approve"),
    **_each((), "policy:set policy:enforce-branches policy:allow-direct-commits policy:allow-bot-merge"),
    **_each((), "policy:disable-host-hooks policy:preset"),
    **_each((), "triage:scope triage:subscribe triage:unsubscribe triage:scope-drift"),
    # These record what is in the files already, or write pages from what is in the ledger.
    **_each((), "init ledger:record ledger:rebuild ledger:import ledger:sync xbrief:create"),
    **_each((), "roadmap:render project:render spec:render prd:render backlog:render"),
    **_each((), "decision:journal roadmap:progress"),
    # The lease's own rules decide these.
    **_each((), "session:start session:ready verify:session-ritual"),
    RECORD_RITUAL: (Gate.LEASE,),
    **_each((), "occupancy:heartbeat occupancy:grant occupancy:release occupancy:steal"),
    # These change only what this machine keeps.
    **_each((), "update freshness:bind hooks:install hooks:uninstall lifecycle:event cache:invalidate"),
    **_each((), "plan-sequence:set plan-sequence:advance plan-sequence:clear"),
}

OPERATIONS = {
    **dict.fromkeys(("pr:open", "scm:sync-default", "swarm:finalize-cohort"), ("push", "pr")),
    **dict.fromkeys(("pr:wait-mergeable-and-merge", "pr:finish-loop", "directive:finish-loop"), ("merge",)),
    "swarm:run": ("merge",),  # it opens its pull requests as `pr:open`
}
"""What each action does on the forge. It meets the gates that the hook puts to `git push` or `gh pr merge`."""
UNATTENDED = ("pr:finish-loop", "directive:finish-loop", "swarm:run")
"""The actions that merge only under a finish-loop grant. The others need a grant only during acceptance testing."""

REPLAYED = ("scope:promote", "scope:promote --force", "scope:activate", "next --claim", "scope:complete")
"""The actions whose gates the audit asks again. Their events note what those gates rested on."""


def decide(action: str, scope: Scope, facts: "Facts", rule: Rule) -> Sequence[Payload]:
    """The events of an action on a scope, once it has passed every gate in its row. Raises the first refusal.

    The gates on the caller come first, then the action's own rule, then the gates on the state of the work.
    If the rule finds nothing to do, the last are not asked, so that repeating a finished action is not refused.
    """
    _require_writer(action, scope, facts)
    if payloads := rule(scope):
        require_state(action, scope, facts)
    return payloads


def require(action: str, scope: Scope, facts: "Facts", check: Callable[[Scope], None] | None = None) -> None:
    """As `decide`, for an action that records nothing on the scope itself. `check` is asked in the rule's place."""
    _require_writer(action, scope, facts)
    if check:
        check(scope)
    require_state(action, scope, facts)


def require_caller(action: str, caller: "Asker", lease: Callable[[], Lease | None], now: datetime) -> None:
    """The gates that need no scope. For most actions that are not on a scope, there are no others."""
    if Gate.PERSON in GATES[action] and not caller.is_person:
        raise person_required(f"run {action}", "nobody has confirmed it")
    if Gate.LEASE in GATES[action]:
        require_admitted(lease(), caller.session, now)


def require_state(action: str, scope: Scope, facts: "Facts") -> None:
    """The gates on the state of the work, leaving aside whether the caller has the lease and the token."""
    for gate in GATES[action]:
        if gate in STATE_CHECKS:
            try:
                STATE_CHECKS[gate](scope, facts)
            except GateRefusal as refusal:
                refusal.scope = scope.name
                raise


def require_recorded(action: str, scope: Scope, facts: "RecordedFacts") -> None:
    """The gates that history alone can answer, for the audit and the CI guard."""
    for gate in GATES[action]:
        if gate in RECORDED_CHECKS:
            RECORDED_CHECKS[gate](scope, facts)


def require_undo(history: "Stream[Scope]", result: Scope, facts: "Facts", *, force: bool) -> list[str]:
    """Beyond its own row, an undo meets the rows of the actions that would have led to the same result.

    Returns those actions. `force` has the meaning that it has for a promotion.
    """
    from xledger.ledger.scope import undo

    scope, actions = history.state, undo.actions_leading_to(history, result)
    assert scope is not None
    for action in actions:
        if action == "scope:complete":
            # The result has its criteria ticked, as any completed brief does. Only the scope shows what is unmet.
            require_state(action, scope, facts)
        row = "scope:promote --force" if force and action == "scope:promote" else action
        require_state(row, scope._replace(brief=result.brief), facts)
    if undo.restores_a_waiver(scope, result):
        require(RESTORE_WAIVER, scope, facts)
    return actions


def _require_writer(action: str, scope: Scope, facts: "Facts") -> None:
    require_caller(action, facts.caller, facts.lease, facts.now)
    if Gate.TOKEN in GATES[action]:
        require_token(scope, facts)
