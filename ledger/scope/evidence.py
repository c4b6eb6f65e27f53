"""Rules for recording evidence and waivers."""

from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import object_of
from xledger.ledger.scope.criteria import DISPOSITION, EVIDENCE, Criterion, criteria
from xledger.ledger.scope.events import EvidenceRecorded, EvidenceWaived
from xledger.ledger.scope.evidence_gate import Signed, judge
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Payload


def record(scope: Scope, item: str, kind: str, pointer: str, reason: str | None = None) -> list[Payload]:
    criterion = find(scope, item)
    if _stands(scope, criterion, EVIDENCE, kind=kind, pointer=pointer):
        return []
    return [EvidenceRecorded(criterion.key, criterion.wording, reason, kind, pointer)]


def waive(
    scope: Scope,
    item: str,
    disposition: str,
    reason: str,
    resume_when: str | None = None,
    deferred_to: str | None = None,
    signed: Signed = None,
) -> list[Payload]:
    criterion = find(scope, item)
    details = {"resume_when": resume_when, "deferred_to": deferred_to}
    if _stands(scope, criterion, DISPOSITION, signed, disposition=disposition, reason=reason, **details):
        return []
    return [EvidenceWaived(criterion.key, criterion.wording, reason, disposition, **details)]


def find(scope: Scope, item: str) -> Criterion:
    """The criterion with this id, else at this position. `@2.1` is always a position."""
    found = criteria(scope.brief)
    matches = [each for each in found if each.item.id and each.item.id == item]
    matches = matches or [each for each in found if each.item.position == item.removeprefix("@")]
    if len(matches) == 1:
        return matches[0]
    if matches:
        message = f"Several items of {scope.name} have the id {item}."
        fix = f"Name one by position: {', '.join(each.label for each in matches)}."
        raise Refusal("item-ambiguous", message, fix)
    message = f"{scope.name} has no item {item}. Its items: {', '.join(each.label for each in found) or 'none'}."
    raise Refusal("item-not-found", message, command("scope:show", scope.name))


def _stands(scope: Scope, criterion: Criterion, field: str, signed: Signed = None, **wanted: str | None) -> bool:
    """Whether the criterion is already met by this very record, as it is when a command is retried."""
    current = object_of(criterion.item.fields.get(field))
    is_same = scope.is_attested(criterion) and all(current.get(key) == value for key, value in wanted.items())
    return is_same and judge(scope, criterion, signed).met
