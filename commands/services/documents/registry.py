"""Refreshing the registry of scopes in the project definition."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services import render
from xledger.commands.services.service import service
from xledger.commands.work.tracked import folders
from xledger.commands.work.write import write
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import PROJECT_DEFINITION
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.edits import edit
from xledger.projections.pages import registry


class Refreshed(NamedTuple):
    path: str
    scopes: int
    changed: bool

    def as_json(self) -> Object:
        return self._asdict()


@service
def refresh_registry(caller: Caller) -> Refreshed:
    """A project that has no definition is given a blank one."""
    with write(caller, "project:render") as work:
        unreadable = {state.path: state.detail for state in render.record_edits_to_open_work(work) if state.detail}
        with render.checkout_tables(work) as db:
            entries = registry.entries(db, unreadable)
        place, definition = folders.definition(work.briefs)
        to_write = registry.refreshed(definition, entries, work.author.at)
        if to_write is None and not work.briefs.find(PROJECT_DEFINITION):
            to_write = definition
        work.briefs.apply(PROJECT_DEFINITION, [edit(place, "", to_write, "project:render")] if to_write else [])
    return Refreshed(place.path, len(entries), changed=to_write is not None)
