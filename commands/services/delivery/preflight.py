"""Checking that work on a scope may start. Nothing is recorded, so no lease is needed."""

from collections.abc import Sequence

from xledger.commands.adapters import environment
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import plain
from xledger.commands.services import work_digest
from xledger.commands.services.results import summary
from xledger.commands.services.scopes.lifecycle import require
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.service import service
from xledger.commands.work.open import read
from xledger.commands.work.write import preview
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import origins
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.preflight import require_consent
from xledger.ledger.scope.state import Scope
from xledger.ledger.tool_guard import postures
from xledger.ledger.wording import first_few

_FILES_SHOWN = 10


class Ready(NamedTuple):
    scope: Scope
    claims: Sequence[str] = ()
    """A line for each of its issues that someone has claimed."""

    def as_json(self) -> Object:
        return {"ready": True, **summary(self.scope), "work_claims": list(self.claims)}


@service
def preflight(caller: Caller, reference: str) -> Ready:
    """Refuse unless this session may implement, and the scope may be worked on."""
    postures.require_within_ceiling(postures.stance(environment.variables(), {}))
    ready = _require_gates(caller, "xbrief:preflight", reference)
    if issues := origins(ready.scope.brief):
        from xledger.commands.services.triage.work_claim import notices

        return ready._replace(claims=notices(caller, issues))
    return ready


@service
def story_ready(caller: Caller, reference: str, dispatch: bytes = b"", *, allow_dirty: bool = False) -> Ready:
    """Refuse unless the scope may be worked on, its `dispatch` has consent, and all other work is committed."""
    ready = _require_gates(caller, "verify:story-ready", reference)
    require_consent(plain(dispatch).decode(errors="replace"))
    if not allow_dirty:
        _require_clean_tree(caller)
    return ready


def _require_gates(caller: Caller, action: str, reference: str) -> Ready:
    with preview(caller) as work:
        scope = load(work, reference)
        require(work, action, scope)
    return Ready(scope)


def _require_clean_tree(caller: Caller) -> None:
    with read(caller) as project:
        changed = work_digest.changed(project)
    if changed:
        message = f"The working tree has uncommitted work: {', '.join(first_few(changed, _FILES_SHOWN))}."
        raise Refusal("dirty-tree", message, "Commit or stash it, or pass --allow-dirty.", files=changed)
