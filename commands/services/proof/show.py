"""Gathering a scope's proof."""

from collections.abc import Sequence

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.audit_lookup import lookup_in
from xledger.commands.services.check.completions import still_current
from xledger.commands.services.check.contents import Contents
from xledger.commands.services.reports.audit import findings
from xledger.commands.services.scopes.show import Shown, show
from xledger.commands.services.service import service
from xledger.commands.services.work_digest import Work, landed_as_tested
from xledger.commands.work.open import read
from xledger.commands.work.policy import policy
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.audit import FactsThen, actions_of
from xledger.ledger.policy.defaults import FAIL_CLOSED
from xledger.ledger.proof.basis import bases
from xledger.ledger.proof.builders import builders
from xledger.ledger.proof.gaps import gaps
from xledger.ledger.review.events import Bound, Review, stream_of
from xledger.ledger.scope import same_name
from xledger.ledger.scope.state import Scope
from xledger.ledger.scope.transitions import stated_delivery
from xledger.projections.reports.findings import Finding
from xledger.projections.reports.proof import Proof, item_of


@service
def proof_of(caller: Caller, reference: str) -> Proof:
    shown = show(caller, reference)
    with read(caller) as project:
        work = UnitOfWork(project)
        found = findings(work, shown.scope.name)  # this takes in the edits that nobody has recorded
        proof = proof_in(work, Work(project), shown, found)
        if shown.landed and shown.landed.commit and proof.tested:
            as_tested = landed_as_tested(project, shown.landed.commit, proof.review, proof.tested)
            return proof._replace(as_tested=as_tested)
        return proof


def proof_in(work: UnitOfWork, files: Work, shown: Shown, found: Sequence[Finding], as_of: str | None = None) -> Proof:
    """All but whether it landed as it was tested, which takes git some time."""
    present = work.stream(shown.streams[-1].name).as_of(as_of)
    scope = present.state or shown.scope
    history = same_name.history(scope, lambda name: work.stream(name).as_of(as_of), present)
    review = work.stream(stream_of(scope.first_name)).as_of(as_of).state or Review()

    def is_current(judged: Bound) -> bool:
        """Only the checkout that has the work can say, and only until the work has landed."""
        return bool(as_of or shown.landed or shown.place) or files.is_current(review, judged)

    completions = [(each, e) for each in history for e in each if "scope:complete" in actions_of(each, e)]
    completed = completions[-1] if completions and scope.status == "completed" else None
    in_force = FactsThen(*completed, lookup_in(work, as_of)).policy if completed else policy(work.project)
    return Proof(
        scope,
        items=[item_of(each, review, is_current) for each in bases(scope, review)],
        gaps=gaps(scope, review, is_current),
        review=review,
        is_review_current=review.latest is None or is_current(review.latest) or _is_covered(work, scope, files),
        built_by=builders(history, review),
        completion=completed[1] if completed else None,
        gates=[name for name in FAIL_CLOSED if in_force.get(name)],
        findings=found,
        delivery=stated_delivery(history),
        landed=shown.landed._asdict() if shown.landed else None,
    )


def _is_covered(work: UnitOfWork, scope: Scope, files: Work) -> bool:
    """Whether a later scope on this branch has a current review, which `check` accepts for the earlier ones' code."""
    if scope.status != "completed" or work.checkout.repository is None:
        return False
    return still_current(work, Contents(work, files.base).completed, files.base).has_pass
