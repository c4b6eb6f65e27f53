"""Taking ended work back into progress, for review comments or after a revert."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import Change
from xledger.commands.services.scopes.facts import CurrentFacts
from xledger.commands.services.scopes.lifecycle import apply, wip_override
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.service import require_choice, required_text, service
from xledger.commands.work.write import write
from xledger.ledger import lifecycle
from xledger.ledger.scope import reopening, undo


@service
def reopen(caller: Caller, reference: str, reason: str, folder: str = "active", *, force: bool = False) -> Change:
    """It meets the gates of a promotion and, for `active`, of an activation. `force` goes over the WIP cap."""
    reason = required_text(reason, "reason")
    require_choice(folder, "folder", reopening.FOLDERS)
    with write(caller, "scope:reopen") as work:
        scope = load(work, reference)
        history = work.briefs.for_gates(scope.name)
        payloads = reopening.reopen(history, folder, work.author.at, reason, work.checkout.root)
        result = undo.result_of(scope, payloads[0])
        actions = lifecycle.require_undo(history, result, CurrentFacts(work), force=force)
        passed = {undo.GATED: " ".join(actions), **CurrentFacts(work).notes(scope, actions)}
        if force and (override := wip_override(work, 1)):
            passed |= undo.over_the_cap(override)
        work.author = work.author._replace(authority=(work.author.authority or {}) | passed)
        return apply(work, "scope:reopen", scope, lambda _: payloads)
