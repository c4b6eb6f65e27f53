"""Deciding how work goes on once the breaker has tripped: one more attempt, a replacement, or an end."""

from functools import partial

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.scopes.lifecycle import apply, require
from xledger.commands.services.scopes.lookup import load, relatives
from xledger.commands.services.scopes.review_stream import add_to_review, review_of
from xledger.commands.services.service import service
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.formats.exact_json import Object, text_of
from xledger.ledger.formats.paths import name_for
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.review import gate, split
from xledger.ledger.review.events import SPLIT, Voided
from xledger.ledger.scope import dependencies, edits, transitions
from xledger.ledger.scope.state import Scope
from xledger.projections.read import queue

_ACTION = "remediation:decide"


class Replacement(NamedTuple):
    """What replaces a scope that is split: an existing scope, or else a new one."""

    existing: str | None = None
    title: str | None = None
    items: tuple[str, ...] = ()
    """The new scope's criteria, if they differ from the old one's."""


class Decision(NamedTuple):
    scope: str
    decision: str
    replacement: str | None

    def as_json(self) -> Object:
        return self._asdict()


@service
def decide(caller: Caller, reference: str, decision: str, reason: str | None, replacement: Replacement) -> Decision:
    """The caller needs neither the lease nor the token: the agent that holds them is waiting for this decision."""
    with write(caller, _ACTION) as work:
        scope = load(work, reference)
        require(work, _ACTION, scope)
        deciders, breaker = {caller.actor, caller.session}, work.policy["remediationBreaker"]
        decided = gate.decide_remediation(scope, review_of(work, scope), decision, reason, deciders, breaker=breaker)
        if decision == SPLIT:
            successor = load(work, replacement.existing) if replacement.existing else _create(work, scope, replacement)
            _split(work, scope, successor)
            decided = decided.but(replacement=successor.name)
        add_to_review(work, scope, decided)
    return Decision(scope.name, decision, decided.replacement)


def _create(work: UnitOfWork, scope: Scope, wanted: Replacement) -> Scope:
    title = wanted.title or f"{scope.brief.title} (replacement)"
    name = work.briefs.free_name(name_for(title, clock.day_of(work.author.at)))
    work.briefs.apply(name, [split.replacement(scope, title, wanted.items, work.author.at)])
    return work.briefs.load(name)


def _split(work: UnitOfWork, scope: Scope, successor: Scope) -> None:
    """Cancel the scope, which also frees its claim, and put the successor in its place."""
    milestones = relatives(work, scope, "parent")
    split.require_replacement(successor, scope, milestones)
    reason = f"{scope.name} was split, and replaced by {successor.name}"
    apply(work, _ACTION, scope, partial(transitions.cancel, reason=reason))
    for milestone in milestones:
        _add_task(work, milestone, successor)
        voided = [Voided(reason)] if review_of(work, milestone).authorized else []
        add_to_review(work, milestone, *voided)
    _redirect_dependents(work, scope, successor, reason)


def _add_task(work: UnitOfWork, milestone: Scope, task: Scope) -> None:
    briefs = work.briefs
    if task.name not in (link.target for link in milestone.brief.links()):
        briefs.edit(milestone.name, partial(edits.list_child, child=task))
        briefs.edit(task.name, partial(edits.name_parent, parent=milestone))


def _redirect_dependents(work: UnitOfWork, scope: Scope, successor: Scope, reason: str) -> None:
    """Whatever waited for the scope, by its name or by its `plan.id`, now waits for the successor."""
    removed = {scope.name, text_of(scope.brief.plan.get("id"))}
    for name in queue.linking(work.db, "dependency", *removed):
        added = [] if name == successor.name else [successor.name]
        needs = partial(queue.needs, work.db)
        work.briefs.edit(name, partial(dependencies.change, add=added, remove=removed, needs=needs, reason=reason))
