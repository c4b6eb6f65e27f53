"""Giving active work back to the queue."""

from collections.abc import Sequence
from functools import partial

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import Change
from xledger.commands.services.scopes.facts import CurrentFacts
from xledger.commands.services.scopes.holders import DEAD, Holders, label_of
from xledger.commands.services.scopes.lifecycle import apply, require
from xledger.commands.services.scopes.lookup import resolve_all
from xledger.commands.services.service import asking_a_person, required_text, service
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger import lifecycle
from xledger.ledger.errors import GateRefusal, command
from xledger.ledger.handoff.events import Handoff
from xledger.ledger.lease.owners import presents
from xledger.ledger.scope import transitions
from xledger.ledger.scope.criteria import EVIDENCE
from xledger.ledger.scope.state import Holder, Scope
from xledger.ledger.tokens import hash_of
from xledger.ledger.wording import counted
from xledger.projections.read import cards


@service
def requeue(caller: Caller, references: Sequence[str], reason: str, *, confirm: bool = False) -> list[Change]:
    """Taking work from a holder who may still be at it is a steal, which the caller has to `confirm`."""
    reason = required_text(reason, "reason")

    def attempt(caller: Caller) -> list[Change]:
        with write(caller, "scope:requeue") as work:
            holders = Holders(work.project, work.now)
            scopes = map(work.briefs.load, resolve_all(work, references))
            return [_requeue(work, holders, scope, reason, confirm=confirm) for scope in scopes]

    return asking_a_person(caller, "take a scope from its writer", attempt)


def _requeue(work: UnitOfWork, holders: Holders, scope: Scope, reason: str, *, confirm: bool) -> Change:
    handoff = CurrentFacts(work).handoff(scope) if scope.folder == "active" else None
    victim = _at_work(work, holders, scope, handoff)
    if victim and not confirm:
        message = f"{victim} may still be working on {scope.name}."
        again = command("scope:requeue", scope.name, "--reason", reason, "--confirm")
        raise GateRefusal("holder-live", message, f"Leave it to them. Or, if it is yours to decide: {again}")
    if victim and handoff:
        require(work, lifecycle.TAKE_FROM_WRITER, scope)
    change = apply(work, "scope:requeue", scope, partial(transitions.requeue, reason=reason, is_steal=bool(victim)))
    if victim:
        work.notes.append(f"Took {scope.name} from {victim}. That is on record as a steal.")
    if change.events and (proven := sum(EVIDENCE in each.fields for each in scope.brief.items())):
        work.notes.append(f"The next holder has to prove {counted(proven, 'item')} of {scope.name} again.")
    return change


def _at_work(work: UnitOfWork, holders: Holders, scope: Scope, handoff: Handoff | None) -> str | None:
    """Whoever else has the scope, or has been handed it, unless they have gone or it has long shown no sign of work."""
    holder, caller = scope.holder if scope.folder == "active" else None, work.caller
    card = cards.named(work.db, [scope.name]).get(scope.name)
    if card and card.folder == "active" and holders.is_stale(card):
        return None
    if handoff and not handoff.writer_hash and (to := handoff.offer.to):
        return None if presents(caller.actor, to) or presents(caller.session, to) else to
    if holder is None or holders.liveness(holder).state == DEAD:
        return None
    if handoff and handoff.writer_hash:
        is_own = hash_of(caller.writer_token or "") == handoff.writer_hash
    else:
        is_own = holder.owner == Holder(caller.actor, caller.session, work.checkout.root).owner
    return None if is_own else label_of(holder)
