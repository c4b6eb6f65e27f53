"""Removing a decision, an artifact or a roadmap, so that no rebuild brings it back."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import service
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger import lifecycle, text_file
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.kinds import kind_of


class Forgotten(NamedTuple):
    path: str
    """From the project's root."""

    def as_json(self) -> Object:
        return {"path": self.path}


@service
def forget(caller: Caller, path: str, reason: str | None = None) -> Forgotten:
    """A roadmap needs a person, because removing it also drops the work that it defers."""
    action, inside = "ledger:forget", caller.checkout.inside(path) or ""
    with write(caller, action, dry_run=True) as work:
        name = _stream_at(work, inside)
    if name is None:
        raise Refusal("sheet-not-found", f"{path} is no decision, artifact or roadmap.", command("status"))
    if kind_of(name) == "roadmap":
        action, caller = lifecycle.FORGET_ROADMAP, caller.confirmed("remove a roadmap with whatever it defers")
    with write(caller, action) as work:
        work.text_files.apply(name, [text_file.Forgotten(reason)])
    return Forgotten(inside)


def _stream_at(work: UnitOfWork, path: str) -> str | None:
    """Edits are recorded on the way, since the file may have been added or moved by hand."""
    for name in work.text_files.names():
        found = work.text_files.record_edits(name)
        if found and found.path == path:
            return name
    return None
