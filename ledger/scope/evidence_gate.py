"""The evidence gate: whether each criterion of a scope is met."""

import re
from collections.abc import Iterable

from xledger.ledger.authority.persons import is_human_origin
from xledger.ledger.errors import GateRefusal, command
from xledger.ledger.formats.exact_json import text_of
from xledger.ledger.formats.xbrief import Item
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.criteria import DISPOSITION, EVIDENCE, Criterion, criteria
from xledger.ledger.scope.state import Scope

KINDS = ("test", "review", "merge", "deploy", "smoke", "uat", "observed_behavior")
DISPOSITIONS = ("waived", "deferred", "not_applicable")

# A word inside a name, as in `deploy.yml` or `smoke-test.ts`, does not count. `smoke/uat` is two words.
_WORD = r"(?<![\w./-])(?:(?:smoke|uat|deploy)/)*(?:{})(?:/(?:smoke|uat|deploy))*(?![\w-]|[./]\w)"
_AXES = {
    "deploy": _WORD.format("deploy|deploys|deployed|deployment"),
    "smoke": _WORD.format("smoke"),
    "uat": _WORD.format("uat|user acceptance"),
    "observed_behavior": r"\b(?:observed[ _-]?|running )behaviou?r\b",
}
_DECLARATIONS = (
    *("x-directive/requires", "x-directive/requiredEvidenceKind", "x-directive/acceptanceAxis"),
    *("requires", "requiredEvidenceKind", "required_evidence_kind", "acceptanceAxis", "acceptance_axis"),
)
_SEARCHED = ("Acceptance", "Description", "Test", "acceptance", "description", "test")
_BLANKS = {
    "--pointer": ("--pointer", "POINTER"),
    "--command": ("--", "COMMAND"),
    "--reason": ("--reason", "REASON"),
    "--confirm": ("--confirm",),
}

Signed = frozenset[str] | None
"""The criteria whose waivers an allowed signer has signed, or None where policy requires no signature."""


class Step(NamedTuple):
    """A command that would meet a criterion."""

    verb: str
    args: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    """The flags whose values the caller must supply."""

    def written(self, scope: Scope) -> str:
        blanks = (word for flag in self.needs for word in _BLANKS[flag])
        return command(self.verb, scope.name, *self.args, *blanks)


class Judgement(NamedTuple):
    criterion: Criterion
    outcome: str
    """`evidence`, `disposition` or `already_terminal` if met; else `missing`, `invalid`, `stale` or `failed`."""
    cause: str | None = None
    can_run_again: bool = False
    """Whether a command that was run for it is on record."""
    needs_run: bool = False
    """Whether only a run can meet it."""

    @property
    def met(self) -> bool:
        return self.cause is None

    def step(self, scope: Scope) -> Step:
        """A command that the brief or the ledger knows comes before a bare pointer."""
        needed, item = axes(self.criterion.item), ("--item", self.criterion.label)
        if len(needed) > 1:  # no one record is of two kinds
            return Step("evidence:waive", (*item, "--disposition", "waived"), ("--reason", "--confirm"))
        if self.criterion.check or self.can_run_again:
            return Step("evidence:run", item)
        if scope.brief.acceptance_commands and not needed:
            return Step("verify:ac")
        if self.needs_run:
            return Step("evidence:run", (*item, *(("--kind", *needed) if needed else ())), ("--command",))
        return Step("evidence:record", (*item, "--kind", needed[0] if needed else "test"), ("--pointer",))

    def fix(self, scope: Scope) -> str:
        return self.step(scope).written(scope)

    def as_json(self, scope: Scope) -> dict[str, object]:
        return {
            "item": self.criterion.label,
            "title": self.criterion.title if self.criterion.clause else self.criterion.item.title,
            "status": self.criterion.item.status,
            "check": self.criterion.check or None,
            "outcome": self.outcome,
            "cause": self.cause,
            "fix": None if self.met else self.fix(scope),
        }


def judgements(scope: Scope, signed: Signed = None) -> list[Judgement]:
    """A closed item needs no record, but ticking an item does not make a stale record good."""
    judged = (judge(scope, each, signed) for each in criteria(scope.brief))
    return [
        each
        if scope.is_open(each.criterion) or each.outcome == "stale"
        else Judgement(each.criterion, "already_terminal")
        for each in judged
    ]


def is_unproven(scope: Scope, *, needs_review: bool) -> bool:
    """Whether a merge has put a criterion beside the scope's completion, and the gates would now refuse it."""
    if scope.status != "completed" or not scope.unproven:
        return False
    return any(needs_review or not each.met for each in judgements(scope) if each.criterion.key in scope.unproven)


def require_met(scope: Scope, judged: Iterable[Judgement]) -> None:
    if unmet := [each for each in judged if not each.met]:
        lines = [f"  {each.criterion.label}: {each.criterion.title} ({each.cause})" for each in unmet]
        count = "1 criterion is" if len(unmet) == 1 else f"{len(unmet)} criteria are"
        raise GateRefusal(
            "evidence-missing",
            "\n".join([f"Cannot complete {scope.name}: {count} unmet.", *lines]),
            "\n".join(dict.fromkeys(line for each in unmet for line in _ways_to_meet(scope, each))),
            unmet=[each.as_json(scope) for each in unmet],
        )


def _ways_to_meet(scope: Scope, unmet: Judgement) -> list[str]:
    if unmet.step(scope).verb == "evidence:record" and is_test(unmet.criterion):
        return [unmet._replace(needs_run=True).fix(scope), f"Or only state it: {unmet.fix(scope)}"]
    return [unmet.fix(scope)]


def judge(scope: Scope, criterion: Criterion, signed: Signed = None) -> Judgement:
    """Whether the criterion's record would meet it, were it open."""
    evidence, disposition = (criterion.item.fields.get(key) for key in (EVIDENCE, DISPOSITION))
    if evidence is None and disposition is None:
        return Judgement(criterion, "missing", "no evidence")
    if evidence is not None and disposition is not None:
        return Judgement(criterion, "invalid", "it has both evidence and a disposition")
    if (criterion.record, criterion.terms) not in scope.vouched.pairs:
        return Judgement(criterion, "stale", "stale: it was reworded after its evidence was recorded")
    if evidence is not None:
        cause = _evidence_fault(evidence, axes(criterion.item))
        return Judgement(criterion, "invalid" if cause else "evidence", cause)
    cause = _disposition_fault(disposition)
    if cause is None and signed is not None and criterion.key not in signed:
        cause = "its waiver is not signed by an allowed signer"
    return Judgement(criterion, "invalid" if cause else "disposition", cause)


def is_test(criterion: Criterion) -> bool:
    """Whether a command should show that it is met: it has a planned check, or asks for no other kind of evidence."""
    item = criterion.item
    return bool(criterion.check) or not (axes(item) or {"merge", "review"}.intersection(_declared(item)))


def axes(item: Item) -> list[str]:
    """The strict kinds of evidence that the item asks for. Evidence must be of every one."""
    declared = _declared(item)
    if strict := [kind for kind in declared if kind in _AXES]:
        return strict[:1]
    if "merge" in declared:
        return []
    text = "\n".join([item.title, item.id, *(item.narrative.get(key, "") for key in _SEARCHED)]).lower()
    # The plain search spares most items the cost of compiling the patterns.
    if not any(word in text for word in ("deploy", "smoke", "uat", "user acceptance", "behavio")):
        return []
    return [axis for axis, pattern in _AXES.items() if re.search(pattern, text)]


def _declared(item: Item) -> list[str]:
    return [_word(item.fields.get(key)).replace("-", "_") for key in _DECLARATIONS]


def _evidence_fault(evidence: object, needed: list[str]) -> str | None:
    if not isinstance(evidence, dict):
        return "its evidence is not an object"
    kind = _word(evidence.get("kind"))
    if kind not in KINDS:
        return f"its evidence needs a kind: {', '.join(KINDS)}"
    if blank := [key for key in ("pointer", "recorded_at", "recorded_by") if not _word(evidence.get(key))]:
        return f"its evidence lacks {', '.join(blank)}"
    if any(axis != kind for axis in needed):
        return f"it needs {' and '.join(needed)} evidence, not {kind}"
    return None


def _disposition_fault(disposition: object) -> str | None:
    if not isinstance(disposition, dict):
        return "its disposition is not an object"
    if _word(disposition.get("disposition")) not in DISPOSITIONS:
        return f"its disposition must be one of {', '.join(DISPOSITIONS)}"
    if blank := [key for key in ("reason", "recorded_at") if not _word(disposition.get(key))]:
        return f"its disposition lacks {', '.join(blank)}"
    if not is_human_origin(disposition.get("provenance")):
        return "its disposition does not come from a person"
    return None


def _word(value: object) -> str:
    return text_of(value).strip().lower()
