"""The audit's findings about the acts in a change, and which of them fail it."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from xledger.commands.services import signatures
from xledger.commands.services.audit_lookup import lookup_in
from xledger.commands.services.check.completions import MergedFacts
from xledger.commands.services.check.contents import Contents
from xledger.commands.services.reports.audit import with_acknowledgements
from xledger.commands.services.results import Check
from xledger.ledger.errors import command
from xledger.ledger.finding import finding_id, to_acknowledge
from xledger.ledger.formats.paths import PROJECT_DEFINITION
from xledger.ledger.policy import weakening
from xledger.ledger.scope.state import Scope
from xledger.projections.reports.audit import audit
from xledger.projections.reports.findings import OPEN, Finding

if TYPE_CHECKING:
    from xledger.ledger.policy.fields import Policy


def of_change(contents: Contents, facts: MergedFacts, failed: Collection[str]) -> Iterator[Check]:
    """`failed` has the paths of the briefs that have an error already. More about those would only repeat it."""
    work = facts.work
    lookup = lookup_in(work)._replace(is_acknowledged=facts.is_acknowledged)
    found = audit(map(work.in_checkout, contents.streams), signatures.approval(work.project), lookup)
    for each in with_acknowledgements(work, found, facts.signers):
        state = work.in_checkout(each.stream).state
        path = state.place.path if isinstance(state, Scope) else each.stream
        if each.events[0] not in contents.events or each.acknowledged or path in failed:
            continue
        if _fails(each, facts.policy):
            accept = to_acknowledge(each.id)
            yield Check(path, "error", f"{each.kind}: {each.message}", f"If that is meant, a person runs: {accept}")
        elif each.status == OPEN or each.kind == weakening.KIND:
            yield Check(path, "warning", f"{each.kind}: {each.message}")


def of_policy(contents: Contents, facts: MergedFacts, base: "Policy") -> Iterator[Check]:
    """What the policy has lost with no event to say so, as when git brings back an old definition."""
    explained = {
        each.field
        for event, _, weakened in weakening.in_history(facts.work.in_checkout(PROJECT_DEFINITION))
        if event.id in contents.events or facts.is_acknowledged(finding_id(weakening.KIND, event))
        for each in weakened
    }
    if lost := [str(each) for each in weakening.weakenings(base, facts.work.policy) if each.field not in explained]:
        level = "error" if base["requirePersonToWeakenPolicy"] else "warning"
        fix = f"Restore the project definition. To change it on record: {command('policy:set', 'FIELD', 'VALUE')}"
        yield Check("policy", level, f"it is weaker than the base's: {'; '.join(lost)}", fix)


def _fails(finding: Finding, policy: "Policy") -> bool:
    if finding.kind == weakening.KIND:  # even if it is mended, since work may have got through meanwhile
        return policy["requirePersonToWeakenPolicy"]
    is_forbidden = {
        "gate-bypassed": True,
        "criteria-weakened": policy["requirePersonToWeakenCriteria"],
        "unproven": policy["requireObservedEvidence"],
    }
    return finding.status == OPEN and is_forbidden.get(finding.kind, False)
