"""Whether an issue is still worth doing, by what the delivery branch holds."""

from collections.abc import Sequence

from xledger.ledger.formats.exact_json import Object, text_of
from xledger.ledger.issue_rules.predicates import among, mentions
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.state import Scope

_RESIDUAL = "github.issue.residual."


class Validity(NamedTuple):
    state: str
    evidence: str


def judge(scopes: Sequence[Scope], decisions: Sequence[str], *, is_open: bool) -> Validity:
    """`scopes` come from the issue, and `decisions` are the paths of those that mention it."""
    done = next((each for each in scopes if each.status == "completed"), None)
    unfinished = [each for each in scopes if each.folder not in ("completed", "cancelled")]
    residual = next((e for e in unfinished if text_of(e.brief.plan.get("id")).startswith(_RESIDUAL)), None)
    if done and residual:
        return Validity(
            "residual-in-flight", f"{done.place.path} is completed, and {residual.place.path} follows it up"
        )
    if done:
        return Validity("needs-re-scope" if is_open else "likely-shipped", f"{done.place.path} is completed")
    if unfinished:
        return Validity("partial", f"{unfinished[0].place.path} is for it")
    if not is_open:
        return Validity("likely-shipped", "it is closed, and no brief is for it")
    return (
        Validity("partial", f"{decisions[0]} mentions it")
        if decisions
        else Validity("still-open", "no brief is for it")
    )


def value_of(issue: Object) -> Object:
    """Only its author's own stamp recommends a design critique. Nothing is inferred."""
    is_stamped = bool(among(issue["labels"], ["design-critique:mechanism-shaped"])) or mentions(
        issue["body"], ["mechanism-shaped: true"]
    )
    return {
        "critique-recommend": is_stamped,
        "reason": f"its author has{' not' * (not is_stamped)} stamped it mechanism-shaped",
    }
