"""What a run of a brief's acceptance commands proves."""

from collections.abc import Iterable, Sequence

from xledger.ledger.errors import GateRefusal
from xledger.ledger.formats.exact_json import object_of
from xledger.ledger.proof.basis import takes_acceptance
from xledger.ledger.proof.jobs import tested
from xledger.ledger.review.events import AcceptanceRan, CommandRan, Review
from xledger.ledger.review.gate import ACCEPTANCE_POINTER, has_acceptance_evidence
from xledger.ledger.scope import evidence
from xledger.ledger.scope.criteria import criteria
from xledger.ledger.scope.evidence_gate import Judgement
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Payload


def summary(runs: Sequence[CommandRan]) -> AcceptanceRan:
    """One event for the runs of all the commands. It is bound to the work as the first that was disturbed found it."""
    bound = next((each for each in runs if each.fault), runs[-1])
    results = tuple((each.line, each.exit_code) for each in runs)
    return AcceptanceRan(bound.commit, bound.base, bound.diff, results, sum(each.duration_seconds for each in runs))


def met_by_passing(scope: Scope, review: Review, judged: Iterable[Judgement], before: Scope) -> list[str]:
    """The labels of the criteria that a passing run is evidence for. `before` is the scope when the run started.

    It cannot meet a criterion that asks for another kind of evidence or has a command of its own, or one that was
    written while it ran. It replaces the evidence of an earlier run, but no other record that meets a criterion.
    """
    terms_before = {each.terms for each in criteria(before.brief)}
    return [
        each.criterion.label
        for each in judged
        if each.criterion.terms in terms_before and takes_acceptance(review, each.criterion)
        if not each.met or (scope.is_open(each.criterion) and has_acceptance_evidence(each.criterion))
    ]


def record_evidence(scope: Scope, labels: Iterable[str], ran: AcceptanceRan) -> list[Payload]:
    pointer = ACCEPTANCE_POINTER + tested(ran)
    return [payload for label in labels for payload in evidence.record(scope, label, "test", pointer)]


def require_none_stated(scope: Scope) -> None:
    """A brief with no acceptance commands passes only if its author wrote `none_stated`.

    Promotion writes that too, but marks it as derived.
    """
    acceptance = object_of(scope.brief.plan.get("acceptance"))
    if acceptance.get("none_stated") is not True or acceptance.get("source_rung") == "derived":
        fix = f"List them in plan.acceptance.commands of {scope.place.path}, or use xledger evidence:run."
        raise GateRefusal("soft_empty", f"{scope.name} has no acceptance commands, so nothing was verified.", fix)
