"""Meeting a criterion, by evidence or by a person's waiver."""

from collections.abc import Callable, Sequence
from functools import partial

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import Change
from xledger.commands.services.scopes.facts import CurrentFacts, criteria_of
from xledger.commands.services.scopes.lifecycle import apply
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.service import require_choice, required_text, service
from xledger.commands.work.open import read
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview, write
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import evidence, evidence_gate
from xledger.ledger.scope.evidence_gate import KINDS
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Payload


class Recorded(NamedTuple):
    change: Change
    items: list[str]
    unmet: list[str]
    """The scope's criteria that are still unmet."""

    def as_json(self) -> Object:
        about = {"item": self.items[-1], "items": self.items, "unmet": self.unmet}
        return self.change._replace(before=None).as_json() | about


@service
def record(
    caller: Caller, reference: str, items: list[str], kind: str, pointer: str, reason: str | None = None
) -> Recorded:
    pointer = required_text(pointer, "pointer")
    require_choice(kind := required_text(kind, "kind").lower(), "kind of evidence", KINDS)
    if pointer == "POINTER":
        caller.warn("POINTER only marks the place. Record it again with a path, a URL or a commit.")
    rule = partial(_for_each, items=items, rule=partial(evidence.record, kind=kind, pointer=pointer, reason=reason))
    with write(caller, "evidence:record") as work:
        return _outcome(work, apply(work, "evidence:record", load(work, reference), rule), items)


@service
def waive(
    caller: Caller,
    reference: str,
    items: Sequence[str],
    disposition: str,
    reason: str,
    *,
    resume_when: str | None = None,
    deferred_to: str | None = None,
    key: str | None = None,
) -> Recorded:
    """`key` is an SSH key to sign the waiver with."""
    from xledger.commands.services import signatures

    caller = caller.confirmed("waive a criterion")
    with preview(caller) as work:
        scope = load(work, reference)
        signed = CurrentFacts(work).signed_waivers(scope)
        terms = (disposition, reason, resume_when, deferred_to, signed)
        waivers = _for_each(scope, items, lambda scope, item: evidence.waive(scope, item, *terms))
    with read(caller) as project:  # without the write lock, since the key may ask for its passphrase
        waivers = [signatures.signed(project, scope.name, each, caller.actor, key) for each in waivers]
    with write(caller, "evidence:waive") as work:
        return _outcome(work, apply(work, "evidence:waive", load(work, scope.name), lambda _: waivers), items)


def _for_each(scope: Scope, items: Sequence[str], rule: Callable[[Scope, str], list[Payload]]) -> list[Payload]:
    labels = dict.fromkeys(evidence.find(scope, required_text(each, "item")).label for each in items)
    return [payload for label in labels for payload in rule(scope, label)]


def _outcome(work: UnitOfWork, change: Change, items: Sequence[str]) -> Recorded:
    scope = change.scope
    labels = list(dict.fromkeys(evidence.find(scope, each.strip()).label for each in items))
    unmet = [each for each in criteria_of(work, scope) if not each.met]
    for label in labels:
        # A closed item needs no record, but a faulty one is still worth a word.
        judged = evidence_gate.judge(scope, evidence.find(scope, label))
        judged = next((each for each in unmet if each.criterion.label == label), judged)
        if not judged.met:
            work.notes.append(f"This does not meet item {label}: {judged.cause}. Instead: {judged.fix(scope)}")
    return Recorded(change, labels, [each.criterion.label for each in unmet])
