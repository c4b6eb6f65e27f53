"""Meeting a criterion, by evidence or by a person's waiver."""

from functools import partial
from typing import NamedTuple

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import Change
from xledger.commands.services.scopes.facts import CurrentFacts
from xledger.commands.services.scopes.lifecycle import apply
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.service import require_choice, required_text, service
from xledger.commands.work.open import read
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview, write
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.scope import evidence, evidence_gate
from xledger.ledger.scope.evidence_gate import KINDS


class Recorded(NamedTuple):
    change: Change
    item: str
    unmet: list[str]
    """The scope's criteria that are still unmet."""

    def as_json(self) -> Object:
        return self.change._replace(before=None).as_json() | {"item": self.item, "unmet": self.unmet}


@service
def record(caller: Caller, reference: str, item: str, kind: str, pointer: str, reason: str | None = None) -> Recorded:
    item, pointer = required_text(item, "item"), required_text(pointer, "pointer")
    require_choice(kind := required_text(kind, "kind").lower(), "kind of evidence", KINDS)
    if pointer == "POINTER":
        caller.warn("POINTER only marks the place. Record it again with a path, a URL or a commit.")
    rule = partial(evidence.record, item=item, kind=kind, pointer=pointer, reason=reason)
    with write(caller, "evidence:record") as work:
        return _outcome(work, apply(work, "evidence:record", load(work, reference), rule), item)


@service
def waive(
    caller: Caller,
    reference: str,
    item: str,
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
        waivers = evidence.waive(scope, item, disposition, reason, resume_when, deferred_to, signed)
    with read(caller) as project:  # without the write lock, since the key may ask for its passphrase
        waivers = [signatures.signed(project, scope.name, each, caller.actor, key) for each in waivers]
    with write(caller, "evidence:waive") as work:
        return _outcome(work, apply(work, "evidence:waive", load(work, scope.name), lambda _: waivers), item)


def _outcome(work: UnitOfWork, change: Change, item: str) -> Recorded:
    scope, signed = change.scope, CurrentFacts(work).signed_waivers(change.scope)
    judged = evidence_gate.judge(scope, evidence.find(scope, item), signed)
    if not judged.met:
        work.notes.append(f"This does not meet item {item}: {judged.cause}. Instead: {judged.fix(scope)}")
    unmet = [each.criterion.label for each in evidence_gate.judgements(scope, signed) if not each.met]
    return Recorded(change, judged.criterion.label, unmet)
