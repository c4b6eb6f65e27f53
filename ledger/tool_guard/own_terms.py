"""The edit that the hook would deny in the file, and that `scope:edit` must therefore not make for an agent."""

from xledger.ledger.formats.paths import ENDED, progress
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.scope.criteria import meaning
from xledger.ledger.scope.state import Scope
from xledger.ledger.tool_guard.fence import Fence


def changes_own_terms(before: Scope, after: Brief, session: str | None) -> bool:
    """Whether a session changes what is asked of the work that it is doing, in a brief that it may not write.

    Work that it has requeued counts too, since it could take that up again at once.
    """
    is_own = (
        session is not None and progress(before.status) != ENDED and before.holder and before.holder.session == session
    )
    is_fenced_out = is_own and not Fence(*before.brief.fence).admits(before.place.path)
    return bool(is_fenced_out) and meaning(before.brief) != meaning(after)
