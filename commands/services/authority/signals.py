"""Emitting one of Directive's behavioural events."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import service
from xledger.commands.work.local import local_events
from xledger.commands.work.write import write_local
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.signal import registry
from xledger.ledger.signal.keys import interruption_key, key_of
from xledger.projections.read import signals


class Emission(NamedTuple):
    line: Object
    """The event's line in the log."""
    changed: bool
    """False if the same event had been recorded already, in which case the line is that earlier one's."""

    def as_json(self) -> Object:
        return self.line


@service
def emit(caller: Caller, name: str, given: Object) -> Emission:
    fields = registry.checked(name, given, caller.session)
    with write_local(caller, "lifecycle:event") as work:
        earlier = signals.with_key(work.db, key_of({"event": name, "payload": fields}))
        if name == "session:resumed":
            interrupted_id = fields["interrupted_id"]
            interruption = signals.with_key(work.db, interruption_key(interrupted_id))
            registry.require_resumable(interrupted_id, was_interrupted=bool(interruption), was_resumed=bool(earlier))
        if earlier:
            return Emission(earlier, changed=False)
        return Emission(local_events.emit(work, name, fields), changed=True)
