"""Locking the product for user acceptance testing (UAT), and lifting the lock."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import required_text, service
from xledger.commands.work.local import local_events, snapshots
from xledger.commands.work.write import write_local
from xledger.ledger.authority import grants
from xledger.ledger.authority.gate import UatState
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple


class UatChange(NamedTuple):
    state: UatState
    changed: bool

    def as_json(self) -> Object:
        return dict(self.state)


@service
def start(caller: Caller, campaign: str, note: str | None = None) -> UatChange:
    started = grants.UatStarted(required_text(campaign, "campaign"), note)
    caller = caller.confirmed("start UAT")
    with write_local(caller, "authz:uat-start") as work:
        grants.require_unlocked(snapshots.uat(work.project))
        state = local_events.record(work, snapshots.shared_stream(work.project, "uat"), [started])
    return UatChange(state, changed=True)


@service
def suspend(caller: Caller) -> UatChange:
    caller = caller.confirmed("suspend UAT")
    with write_local(caller, "authz:uat-suspend") as work:
        payloads = grants.suspend(snapshots.uat(work.project))
        state = local_events.record(work, snapshots.shared_stream(work.project, "uat"), payloads)
    return UatChange(state or grants.never_locked(), changed=bool(payloads))
