"""A scope's proof: all that an auditor asks about one piece of work."""

from collections.abc import Mapping, Sequence

from xledger.ledger.formats.exact_json import Object, object_of, text_of
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.policy.defaults import ASKING_FOR_REVIEW, STRICT
from xledger.ledger.proof.basis import Basis, Known, latest_run
from xledger.ledger.proof.builders import Party, party_of
from xledger.ledger.proof.gate import unreviewed_commands
from xledger.ledger.proof.report import run_as_json
from xledger.ledger.review.events import Bound, Review, Run
from xledger.ledger.review.gate import IsCurrent
from xledger.ledger.scope.criteria import DISPOSITION, EVIDENCE, Criterion
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event
from xledger.ledger.times import timestamp
from xledger.projections.reports.findings import OPEN, Finding

FAILED, STALE = "failed", "stale"
_AGAINST_PROOF = ("gate-bypassed", "criteria-weakened", "self-review")
"""The findings that put a proof in doubt. The other kinds either do not, or only repeat one of its gaps."""


class Item(NamedTuple):
    criterion: Criterion
    known: str
    """A value of `Known`, or `failed` or `stale`."""
    runs: Sequence[Run]
    given_up: Run | None
    """A run that failed before another command took its place."""

    @property
    def record(self) -> Object:
        """The evidence or the waiver in the brief."""
        fields = self.criterion.item.fields
        return object_of(fields.get(DISPOSITION) or fields.get(EVIDENCE))

    @property
    def by(self) -> str:
        """Who made that record."""
        return text_of(self.record.get("recorded_by") or object_of(self.record.get("provenance")).get("actor"))

    def as_json(self) -> Object:
        named = {"item": self.criterion.label, "title": self.criterion.title, "check": self.criterion.check or None}
        runs = {"runs": [*map(_run, self.runs)], "given_up": self.given_up and _run(self.given_up)}
        return named | {"known": str(self.known), "record": self.record or None} | runs


def item_of(basis: Basis, review: Review, is_current: IsCurrent) -> Item:
    run, given_up = latest_run(review, basis.criterion), review.given_up.get(basis.criterion.key)
    if run and not run.ran.passed and basis.known not in (Known.WAIVED, Known.TYPED_WAIVER, Known.CANCELLED):
        return Item(basis.criterion, FAILED, [run], given_up)
    is_stale = not all(is_current(each.ran) for each in basis.runs)
    return Item(basis.criterion, STALE if is_stale else basis.known, basis.runs, given_up)


class Proof(NamedTuple):
    scope: Scope
    items: Sequence[Item]
    gaps: Sequence[str]
    """What is not proven, in words."""
    review: Review
    is_review_current: bool
    built_by: Sequence[Party]
    completion: Event | None
    gates: Sequence[str]
    """The gates that policy had turned on at the completion or, before it, has on now."""
    findings: Sequence[Finding]
    delivery: Mapping[str, str]
    """What someone has said about the pull request and the merge."""
    landed: Mapping[str, str | None] | None
    as_tested: bool | None = None
    """Whether the landing commit changes exactly what the runs saw changed. None if there is no such commit or run."""

    @property
    def doubts(self) -> list[str]:
        words = {FAILED: "failed when it last ran", STALE: "has not been run since the work changed"}
        runs = [f"item {each.criterion.label} {words[each.known]}" for each in self.items if each.known in words]
        found = [f"{each.kind}: {each.message}" for each in self.open_findings if each.kind in _AGAINST_PROOF]
        if set(self.gates) >= {"requireObservedEvidence", "requireReview"} and self.review.latest:
            unseen = unreviewed_commands(self.scope, self.review)
            found += (f"its reviewer has not seen the command for item {label}" for label in unseen)
        if self.scope.conflicts:
            found.append("its changes are in conflict")
        asks_for_review = any(each in self.gates for each in ASKING_FOR_REVIEW)
        if asks_for_review and self.scope.status != "completed" and not self.review.latest:
            found.append("it has had no review, and policy asks for one")
        return [*self.gaps, *runs, *found, *["its review is stale"] * (not self.is_review_current)]

    @property
    def open_findings(self) -> list[Finding]:
        return [each for each in self.findings if each.status == OPEN]

    @property
    def acceptance(self) -> list[Run]:
        return list(filter(None, map(self.review.acceptance_runs.get, self.scope.brief.acceptance_commands)))

    @property
    def policy(self) -> str:
        return "strict" if set(STRICT) <= set(self.gates) else "custom" if self.gates else "default"

    @property
    def tested(self) -> list[Bound]:
        return [run.ran for run in (*(run for each in self.items for run in each.runs), *self.acceptance)]

    def as_json(self) -> Object:
        latest, reviewed = self.review.latest, self.review.reviewed
        review = (
            latest and reviewed and {"outcome": latest.outcome, "current": self.is_review_current, **_act(reviewed)}
        )
        return {
            "scope": self.scope.name,
            "title": self.scope.brief.title,
            "status": self.scope.status,
            "proven": not self.doubts,
            "doubts": self.doubts,
            "criteria": [each.as_json() for each in self.items],
            "acceptance": [*map(_run, self.acceptance)],
            "built_by": [_party(each) for each in self.built_by],
            "review": review,
            "completed": self.completion and _act(self.completion),
            "policy": {"preset": self.policy, "gates": list(self.gates)},
            "findings": [each._asdict() for each in self.findings],
            "delivery": dict(self.delivery) or None,
            "landed": self.landed and {**self.landed, "as_tested": self.as_tested},
        }


def _run(run: Run) -> Object:
    return run_as_json(run.ran) | _act(run.event)


def _act(event: Event) -> Object:
    return {"event": event.id, "at": timestamp(event.at), "by": _party(party_of(event))}


def _party(party: Party) -> Object:
    return {"label": str(party), **party._asdict()}
