"""Giving a scope a new name. Its history, evidence, reviews and links follow."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import Change
from xledger.commands.services.scopes.lifecycle import require
from xledger.commands.services.scopes.lookup import resolve_in
from xledger.commands.services.service import service
from xledger.commands.work.write import write
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import renaming


class Renaming(NamedTuple):
    change: Change
    former_name: str

    def as_json(self) -> Object:
        return self.change.as_json() | {"former_name": self.former_name}


@service
def rename(caller: Caller, reference: str, wanted: str, reason: str | None = None) -> Renaming:
    with write(caller, "scope:rename") as work:
        briefs = work.briefs
        scope = briefs.load_to_edit(resolve_in(work, reference))
        name = renaming.new_name(scope, wanted, work.author.at)
        if name == scope.name:
            return Renaming(Change(scope, []), scope.name)
        require(work, "scope:rename", scope)
        renaming.require_free(scope, name, is_taken=briefs.is_taken(name))
        briefs.edit(scope.name, lambda _: [])
        recorded = briefs.rename(scope.name, name, reason)
        return Renaming(Change(briefs.load_to_edit(name), recorded), scope.name)
