"""What a completion leaves unproven. Where policy allows these, the completion warns and the audit names them."""

from xledger.ledger.errors import command
from xledger.ledger.proof.basis import Basis, Known, bases
from xledger.ledger.proof.gate import acceptance_gap, has_criteria
from xledger.ledger.review.events import Review
from xledger.ledger.review.gate import IsCurrent
from xledger.ledger.scope.criteria import stated_clauses
from xledger.ledger.scope.evidence_gate import is_test
from xledger.ledger.scope.state import Scope

_WORDS = {
    Known.STATED: "is only stated",
    Known.TYPED: "has evidence that was typed into the brief",
    Known.TYPED_WAIVER: "has a waiver that was typed into the brief",
    Known.TICKED: "was closed with no evidence",
    Known.UNMET: "is not met",
}


def gaps(scope: Scope, review: Review, is_current: IsCurrent) -> list[str]:
    found = [_in_words(each) for each in bases(scope, review) if _is_gap(each)]
    if not has_criteria(scope):
        clauses = ", and nothing was asked about its acceptance clauses" if stated_clauses(scope.brief) else ""
        found.append(f"it has no criteria{clauses}")
    if gap := acceptance_gap(scope, review, is_current):
        found.append(f"its acceptance commands {gap}")
    if review.failures:
        found.append("it failed a review, and has passed none since")
    return found


def warnings(scope: Scope, review: Review, is_current: IsCurrent) -> list[str]:
    """What a completion says about its gaps and its waivers."""
    waived = [each.criterion for each in bases(scope, review) if each.known == Known.WAIVED]
    lines = [f"Item {each.label} ({each.title}) was let go unmet, by a person's waiver." for each in waived]
    if found := gaps(scope, review, is_current):
        proof = command("scope:proof", scope.name)
        lines.append(f"Completed, but not proven: {'; '.join(found)}. The audit will say so. See: {proof}")
    return lines


def _is_gap(basis: Basis) -> bool:
    """Someone's word is all that there can be for a deployment or a user's acceptance, so that is no gap."""
    return basis.known in _WORDS and (basis.known != Known.STATED or is_test(basis.criterion))


def _in_words(basis: Basis) -> str:
    return f"item {basis.criterion.label} ({basis.criterion.title}) {_WORDS[basis.known]}"
