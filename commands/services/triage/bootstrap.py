"""Starting triage in a project that already has work."""

from xledger.commands.adapters import issue_cache
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import service
from xledger.commands.services.triage import decision_log
from xledger.commands.services.triage.cache import Filled, FillRequest, fill
from xledger.commands.services.triage.ingest import scopes_of
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.triage import Decided


class Bootstrapped(NamedTuple):
    filled: Filled
    accepted: list[int]

    def as_json(self) -> Object:
        return self.filled.as_json() | {"accepted": self.accepted}


@service
def bootstrap(caller: Caller, request: FillRequest) -> Bootstrapped:
    """Fill the cache, and accept each issue that was never triaged although its scope has been promoted."""
    filled = fill(caller, request)
    accepted = []
    with write(caller, "triage:bootstrap") as work, issue_cache.opened(caller.checkout) as cache:
        for ref in (each.ref for each in cache.all_in(filled.repo)):
            if _has_promoted_scope(work, ref) and not decision_log.state_of(work, ref):
                decision_log.record(work, ref, Decided(ref.repo, "accept", "it has a scope"))
                accepted.append(ref.number)
    return Bootstrapped(filled, accepted)


def _has_promoted_scope(work: UnitOfWork, ref: Ref) -> bool:
    return any(each.folder in ("pending", "active", "completed") for each in scopes_of(work, ref))
