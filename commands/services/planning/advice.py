"""The next action on one scope. An action is offered only once its own row of the gate table has been passed."""

from typing import TYPE_CHECKING

from xledger.commands.services.scopes.facts import CurrentFacts, criteria_of
from xledger.commands.services.scopes.lifecycle import can_take_over
from xledger.commands.services.scopes.lookup import relatives
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger import lifecycle
from xledger.ledger.errors import LedgerError, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import ENDED, progress
from xledger.ledger.gates import STATE_CHECKS, Gate, needs_review, require_dependencies
from xledger.ledger.lease.owners import presents
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import evidence_gate, transitions
from xledger.ledger.scope.state import Scope
from xledger.ledger.tokens import hash_of

if TYPE_CHECKING:
    from xledger.ledger.handoff.events import Handoff

IDLE, WAIT = "idle", "wait"

_REMEDIES = {
    **dict.fromkeys(
        ("review-missing", "review-failed", "review-unverified", "review-stale", "self-review"),
        ("review:record", "--file"),
    ),
    "acceptance-stale": ("verify:ac",),
    "conflict": ("ledger:resolve", "--keep"),
}
"""The refusals that one verb mends: the verb, and then the flags whose values its caller must supply."""
_HINTS = {
    "verify:ac": " Once the work is done, its acceptance commands can meet it.",
    "evidence:record": " If a command can show it, prefer evidence:run, since a pointer is only your word.",
}


class Advice(NamedTuple):
    action: str
    """A verb, `wait` or `idle`."""
    scope: str | None
    reason: str
    argv: list[str] | None = None
    needs: tuple[str, ...] = ()
    blockers: tuple[str, ...] = ()
    cycle: tuple[str, ...] = ()
    waiting: tuple["Advice", ...] = ()

    def as_json(self) -> Object:
        keys = ("action", "scope", "argv", "needs", "reason", "blockers", "cycle")
        return {key: getattr(self, key) for key in keys} | {"waiting": [each.as_json() for each in self.waiting]}


def advise(work: UnitOfWork, name: str) -> Advice:
    """What the scope needs next, whoever is asking."""
    try:
        return _next_action(work, work.briefs.load(name))
    except LedgerError as refusal:
        if refusal.code not in _REMEDIES:
            return wait_for(name, refusal)
        verb, *needs = _REMEDIES[refusal.code]
        return Advice(verb, name, refusal.message, [verb, name], tuple(needs))


def for_the_caller(work: UnitOfWork, advice: Advice) -> Advice:
    """Add the caller's flags and any token that the action needs. If it is for someone else to do, say to wait."""
    if advice.argv is None or advice.scope is None:
        return advice
    facts, needs = CurrentFacts(work), advice.needs
    try:
        lifecycle.require_caller(advice.action, work.caller, facts.lease, work.now)
        if Gate.INDEPENDENT in lifecycle.GATES[advice.action]:
            STATE_CHECKS[Gate.INDEPENDENT](work.briefs.load(advice.scope), facts)
    except LedgerError as refusal:
        return wait_for(advice.scope, refusal)
    handoff = handoff_of(work, advice.scope) if Gate.TOKEN in lifecycle.GATES[advice.action] else None
    if handoff and handoff.writer_hash and not has_token(work, handoff.writer_hash):
        needs += ("--writer-token",)
    return advice._replace(argv=advice.argv + work.caller.flags(), needs=needs)


def wait_for(name: str | None, refusal: LedgerError) -> Advice:
    blockers, cycle = (tuple(refusal.details.get(key, ())) for key in ("blockers", "cycle"))
    blockers = ("wipCap",) if refusal.code == "wip-cap" else blockers
    return Advice(WAIT, name, f"{refusal.message} Fix: {refusal.fix}", None, (), blockers, cycle)


def handoff_of(work: UnitOfWork, name: str) -> "Handoff | None":
    """None too if `name` is no scope's, as when it is a roadmap's path."""
    scope = work.briefs.peek(name)
    return scope and CurrentFacts(work).handoff(scope)


def has_token(work: UnitOfWork, token_hash: str) -> bool:
    return any(hash_of(token) == token_hash for token in (work.caller.claim_token, work.caller.writer_token) if token)


def _next_action(work: UnitOfWork, scope: Scope) -> Advice:
    name, facts = scope.name, CurrentFacts(work)

    def offer(verb: str, reason: str, *args: str, needs: tuple[str, ...] = ()) -> Advice:
        lifecycle.require_state(verb, scope, facts)
        return Advice(verb, name, reason, [verb, name, *args], needs)

    is_proven = scope.gated and not evidence_gate.is_unproven(scope, needs_review=needs_review(facts.policy))
    if progress(scope.status) == ENDED and (is_proven or scope.status != "completed"):
        return Advice(IDLE, name, f"{name} is {scope.status}.")
    if scope.folder in ("proposed", "pending") and (wait := _for_an_ancestor(work, scope)):
        return wait
    if scope.folder == "proposed":
        # The verb would allow it, but a scope that cannot start would only take up room under the cap.
        require_dependencies(scope, facts)
        wait = _for_its_children(work, scope)
        return wait or offer("scope:promote", f"{name} is proposed, and the WIP cap has room for it.")
    if (handoff := facts.handoff(scope)) and not handoff.writer_hash:
        if (to := handoff.offer.to) and not (presents(work.caller.actor, to) or presents(work.caller.session, to)):
            return Advice(WAIT, name, f"{name} waits for {handoff.offer.to} to claim it.")
        needs = () if has_token(work, handoff.offer.token_hash) else ("--claim-token",)
        return offer("scope:claim", f"{name} has been handed off.", needs=needs)
    if scope.status == "blocked":
        why = transitions.why_blocked(work.stream(name)).rstrip(".")
        return Advice(WAIT, name, f"{name} is blocked: {why}. Fix: {command('scope:unblock', name)}")
    if wait := _for_its_children(work, scope):
        return wait
    if scope.folder == "pending":
        return offer("scope:activate", f"{name} is ready: its dependencies are met.")
    lifecycle.require_state(lifecycle.WORK, scope, facts)
    if can_take_over(work, scope) and (advice := _in_another_worktree(work, scope)):
        return advice
    for unmet in (each for each in criteria_of(work, scope) if not each.met):
        step = unmet.step(scope)
        if Gate.PERSON not in lifecycle.GATES[step.verb]:
            reason = f"Item {unmet.criterion.label} ({unmet.criterion.title}) is unmet: {unmet.cause}."
            return offer(step.verb, reason + _HINTS.get(step.verb, ""), *step.args, needs=step.needs)
    if (review := facts.review(scope)) and review.has_failed:  # even where no gate asks for a review
        reason = f"Once its findings are fixed, {name} needs another review."
        return Advice("review:record", name, reason, ["review:record", name], ("--file",))
    return offer("scope:complete", f"Every gate of {name} is passed.")


def _for_its_children(work: UnitOfWork, scope: Scope) -> Advice | None:
    """No gate makes a parent wait for its children, but `next` offers the children first."""
    children = {each.name: work.briefs.in_file(each.name) for each in relatives(work, scope, "child")}
    tasks = tuple(n for n, here in children.items() if not here or here.status not in ("completed", "cancelled"))
    places = ((each, CurrentFacts(work).elsewhere(each)) for each in tasks)
    listed = ", ".join(f"{each} ({place[0]} on {place[1]})" if place else each for each, place in places)
    return Advice(WAIT, scope.name, f"{scope.name} waits for its tasks: {listed}.", blockers=tasks) if tasks else None


def _for_an_ancestor(work: UnitOfWork, scope: Scope) -> Advice | None:
    """No gate makes a child wait for what its parent waits for, or stops it once that has ended. But `next` does."""
    if not relatives(work, scope, "parent"):
        return None
    from xledger.projections.read.relations import Relations

    def status_here(name: str) -> str | None:
        found = CurrentFacts(work).elsewhere(name)
        return found and f"completed on {found[1]}, not merged here"

    if not (found := Relations(work.db, status_here).inherited(scope.name)):
        return None
    reason = f"{scope.name} is not offered: {'; '.join(map(str, found))}."
    if found[0].kind == "parent":
        free = command("scope:edit", scope.name, "--clear", "parent")
        reason += f" Fix: {free}, or {command('scope:cancel', scope.name)}"
    return Advice(WAIT, scope.name, reason, blockers=tuple(each.name for each in found))


def _in_another_worktree(work: UnitOfWork, scope: Scope) -> Advice | None:
    """For a scope that the caller's session holds in another worktree. None if this one has all of its work."""
    from xledger.commands.work.standing.places import Places

    name, take_over = scope.name, ["scope:activate", scope.name]
    if not work.checkout.has(scope.place.path):
        reason = f"{name} is running in another worktree of your session. Take it over, to go on with it here."
        return Advice("scope:activate", name, reason, take_over)
    if place := Places(work.project).of_stream(name):
        reason = (
            f"{name} goes on in {place}. Merge that work once it is committed, or take it back: {command(*take_over)}"
        )
        return Advice(WAIT, name, reason)
    return None
