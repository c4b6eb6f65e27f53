"""Ending the scopes whose issues have been closed."""

from functools import partial

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.scopes.lifecycle import apply, complete_in
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.service import service
from xledger.commands.services.triage import issue_states, repos
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger import triage
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import closeout, transitions
from xledger.ledger.scope.closeout import Origin


class Ending(NamedTuple):
    """What became, or would become, of the scope of a closed issue."""

    origin: Origin
    fix: str
    """`cancel` or `complete`."""
    applied: bool
    refusal: Refusal | None = None

    def as_json(self) -> Object:
        return {
            "scope": self.origin.scope,
            "issue": str(self.origin.ref),
            "fix": self.fix,
            "applied": self.applied,
            "error": self.refusal.as_json() if self.refusal else None,
        }


class Reconciled(NamedTuple):
    closed: list[Ending]
    unresolved: list[Origin]
    checked: int
    """How many origins were looked up."""

    def as_json(self) -> Object:
        unresolved = [{"scope": each.scope, "issue": str(each.ref), "cause": each.detail} for each in self.unresolved]
        return {"closed": [each.as_json() for each in self.closed], "unresolved": unresolved}


@service
def reconcile(caller: Caller, repo: str | None = None, *, apply_fixes: bool = False) -> Reconciled:
    """Without `apply_fixes` nothing is recorded, but each ending still meets its gates, to show what would stop it."""
    with write(caller, "reconcile:issues", dry_run=True) as work:
        scopes = issue_states.linked_to_issues(work, "proposed", "pending", "active")
    # The forge is asked without the write lock, so that no other writer waits for the network.
    found = issue_states.look_up(caller.checkout, scopes, repos.known(caller.checkout, repo), offline=caller.offline)
    with write(caller, "reconcile:issues", dry_run=not apply_fixes) as work:
        closed = [_end_scope(work, each, commits=apply_fixes) for each in closeout.closed_scopes(found)]
    unresolved = [each for each in found if each.state == "unresolved"]
    for each in unresolved:
        caller.warn(f"A lookup failed. Fix: {each.fix}")
    return Reconciled(closed, unresolved, len(found))


def _end_scope(work: UnitOfWork, origin: Origin, *, commits: bool) -> Ending:
    fix, reason = triage.ending_for(origin.detail), f"{origin.ref} is closed"
    try:
        scope = load(work, origin.scope)
        if fix == "cancel":
            apply(work, "scope:cancel", scope, partial(transitions.cancel, reason=reason))
        else:
            complete_in(work, scope, reason)
    except Refusal as refusal:
        return Ending(origin, fix, applied=False, refusal=refusal)
    return Ending(origin, fix, applied=commits)
