"""Putting an action on a scope to the gate table, within a unit of work. Every service that moves one comes here."""

from collections.abc import Callable
from functools import partial

from xledger.commands.services.results import Change
from xledger.commands.services.scopes.facts import CurrentFacts
from xledger.commands.work.local import leases, snapshots
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger import lifecycle
from xledger.ledger.errors import GateRefusal, command
from xledger.ledger.lifecycle import Rule
from xledger.ledger.scope import transitions
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import notes

_OVERLAPS_SHOWN = 5


def require(work: UnitOfWork, action: str, scope: Scope, check: Callable[[Scope], None] | None = None) -> None:
    """Raise unless the action passes every gate in its row of the table, and any `check` of its own."""
    lifecycle.require(action, scope, CurrentFacts(work), check)


def apply(work: UnitOfWork, action: str, scope: Scope, rule: Rule) -> Change:
    """Put the action to its gates, and record the events that its rule gives."""
    facts = CurrentFacts(work)
    try:
        payloads = lifecycle.decide(action, scope, facts, rule)
    except GateRefusal as refusal:
        here = work.briefs.in_file(scope.name)
        if refusal.code == "wrong-folder" and not (here and here.folder == scope.folder):
            _name_the_place(work, scope, refusal)
        raise
    with work.noting(facts.notes(scope, [action]) if payloads else {}):
        recorded = work.briefs.apply(scope.name, payloads)
    return Change(work.briefs.load(scope.name), recorded, scope)


def promote_in(work: UnitOfWork, scope: Scope, reason: str | None = None, *, force: bool = False) -> Change:
    override = wip_override(work, int(scope.folder == "proposed")) if force else None
    rule = partial(transitions.promote, reason=reason, override=override)
    return apply(work, "scope:promote --force" if force else "scope:promote", scope, rule)


def activate_in(work: UnitOfWork, scope: Scope, reason: str | None = None, action: str = "scope:activate") -> Change:
    if scope.holder and can_take_over(work, scope):
        with work.noting({notes.TAKEN_FROM: scope.holder.worktree}):
            return apply(work, lifecycle.TAKE_OVER, scope, partial(transitions.take_over, worktree=work.checkout.root))
    with work.noting(_what_the_plan_offered(work, scope)):
        change = apply(work, action, scope, partial(transitions.activate, reason=reason, worktree=work.checkout.root))
    if paths := scope.brief.fence[0]:
        from xledger.projections.read import queue

        if others := queue.overlapping(work.db, scope.name, paths)[:_OVERLAPS_SHOWN]:
            work.notes.append(f"The file scope of {scope.name} overlaps that of {', '.join(others)}.")
    return change


def _what_the_plan_offered(work: UnitOfWork, scope: Scope) -> dict[str, str]:
    """`next` records nothing, so an act against it is noted here. A person at a terminal may choose as they like."""
    plan = None if work.caller.person else snapshots.latest(work.project, "sequence")
    if not plan:
        return {}
    from xledger.commands.services.scopes.ordered_plan import offered_instead

    instead = offered_instead(work, plan, scope)
    return {notes.PLAN_WAS_AT: instead} if instead else {}


def can_take_over(work: UnitOfWork, scope: Scope) -> bool:
    session = work.author.session
    behind = partial(leases.worktrees_behind, work.project, session)
    return transitions.can_take_over(scope, session, work.checkout.root, behind)


def complete_in(
    work: UnitOfWork, scope: Scope, reason: str | None = None, delivery: dict[str, str] | None = None
) -> Change:
    bucket = work.policy["capacityAllocation"]["defaultBucket"]
    rule = partial(transitions.complete, reason=reason, default_bucket=bucket, delivery=delivery)
    change = apply(work, "scope:complete", scope, rule)
    if change.events:
        warn_of_gaps(work, change.scope)
        if other := transitions.other_holder(scope, work.caller.actor):
            work.notes.append(f"{other} held {scope.name}, and may still be at work on it.")
    elif delivery:
        late = partial(transitions.deliver, history=CurrentFacts(work).history(scope), delivery=delivery)
        return apply(work, lifecycle.RECORD_DELIVERY, scope, late)
    return change


def warn_of_gaps(work: UnitOfWork, completed: Scope) -> None:
    """Policy let it through, but whoever says "done" should hear what that rests on."""
    from xledger.ledger.proof.gaps import warnings
    from xledger.ledger.review.events import Review

    facts = CurrentFacts(work)
    review = facts.review(completed) or Review()
    work.notes += warnings(completed, review, partial(facts.is_current, review))


def advance(work: UnitOfWork, scope: Scope, folder: str, *, force: bool = False) -> Scope:
    """Take proposed work as far as `pending` or `active`, through the gates of each step."""
    if scope.folder == "proposed" and folder != "proposed":
        scope = promote_in(work, scope, force=force).scope
    if scope.folder == "pending" and folder == "active":
        scope = activate_in(work, scope).scope
    return scope


def wip_override(work: UnitOfWork, adding: int) -> dict[str, int] | None:
    """What to record, and to tell the user, if a forced promotion of this many scopes goes over the cap."""
    override = transitions.wip_override(CurrentFacts(work).in_progress(), adding, work.policy["wipCap"])
    if override:
        note = "Went over the WIP cap of {cap} with {count} in progress. That is on record."
        work.notes.append(note.format_map(override))
    return override


def _name_the_place(work: UnitOfWork, scope: Scope, refusal: GateRefusal) -> None:
    """The user can see the brief in another folder than the refusal says, so it has to say why."""
    from xledger.commands.work.standing.places import Places

    if place := Places(work.project).of_stream(scope.name):
        refusal.message += f" That is on {place}, and not in this checkout."
        refusal.details["place"] = place._asdict()
        refusal.fix += f"\nIf that work is abandoned: {command('ledger:shelve', scope.name)}" * (
            place.via != "delivery"
        )
