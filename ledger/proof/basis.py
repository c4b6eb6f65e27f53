"""How each criterion is known to be met: by a run that xledger watched, by someone's word, or not at all."""

from enum import StrEnum

from xledger.ledger.formats.exact_json import object_of, text_of
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.review.events import Review, Run
from xledger.ledger.review.gate import ACCEPTANCE_POINTER
from xledger.ledger.scope.criteria import EVIDENCE, Criterion, criteria
from xledger.ledger.scope.evidence_gate import axes, judge
from xledger.ledger.scope.state import Scope

RUN_POINTER = "evidence:run@"
"""Starts the pointer of the evidence that a run records. The digest of the work follows it."""


class Known(StrEnum):
    OBSERVED = "observed"
    STATED = "stated"
    TYPED = "typed"
    WAIVED = "waived"
    TYPED_WAIVER = "typed-waiver"
    TICKED = "ticked"
    CANCELLED = "cancelled"
    UNMET = "unmet"


class Basis(NamedTuple):
    criterion: Criterion
    known: Known
    runs: tuple[Run, ...] = ()
    """The runs that observed it. An acceptance run of release 0.1.0 has none."""


def bases(scope: Scope, review: Review) -> list[Basis]:
    return [basis(scope, review, each) for each in criteria(scope.brief)]


def basis(scope: Scope, review: Review, criterion: Criterion) -> Basis:
    """Whether a run is still current is not asked here, since only a checkout can say."""
    if is_cancelled(scope, criterion):
        return Basis(criterion, Known.CANCELLED)
    judged = judge(scope, criterion)
    if not judged.met:
        return Basis(criterion, Known.UNMET if scope.is_open(criterion) else Known.TICKED)
    if judged.outcome == "disposition":
        return Basis(criterion, Known.WAIVED if scope.is_attested(criterion) else Known.TYPED_WAIVER)
    pointer, run = pointer_of(criterion), latest_run(review, criterion)
    if pointer.startswith(RUN_POINTER) and run and run.ran.passed:
        return Basis(criterion, Known.OBSERVED, (run,))
    if pointer.startswith(ACCEPTANCE_POINTER) and takes_acceptance(review, criterion) and has_passed(scope, review):
        runs = map(review.acceptance_runs.get, scope.brief.acceptance_commands)
        return Basis(criterion, Known.OBSERVED, tuple(filter(None, runs)))
    return Basis(criterion, Known.STATED if scope.is_attested(criterion) else Known.TYPED)


def latest_run(review: Review, criterion: Criterion) -> Run | None:
    """None too if the criterion has changed since."""
    run = review.runs.get(criterion.key)
    return run if run and [criterion.key, criterion.terms] in map(list, run.ran.items) else None


def takes_acceptance(review: Review, criterion: Criterion) -> bool:
    """Whether the acceptance commands can meet it: it asks for a test, and has no command of its own."""
    return not (axes(criterion.item) or criterion.check or latest_run(review, criterion))


def has_passed(scope: Scope, review: Review) -> bool:
    """Whether the latest acceptance run was of the brief's present commands, and passed."""
    ran, commands = review.acceptance, scope.brief.acceptance_commands
    return bool(ran and commands and ran.passed and [line for line, _ in ran.results] == commands)


def is_cancelled(scope: Scope, criterion: Criterion) -> bool:
    """A cancelled item asks for nothing."""
    return criterion.item.status == "cancelled" and not scope.is_open(criterion)


def pointer_of(criterion: Criterion) -> str:
    return text_of(object_of(criterion.item.fields.get(EVIDENCE)).get("pointer"))
