"""Changing what a scope waits for."""

from collections.abc import Sequence
from functools import partial

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import Change
from xledger.commands.services.scopes.lifecycle import require
from xledger.commands.services.scopes.lookup import load, resolve, resolve_in
from xledger.commands.services.service import service
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.formats.paths import stem_of
from xledger.ledger.scope import dependencies
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event
from xledger.projections.read import queue


@service
def depend(caller: Caller, reference: str, add: Sequence[str], remove: Sequence[str], reason: str | None) -> Change:
    with write(caller, "scope:depend") as work:
        scope = work.briefs.load_to_edit(resolve_in(work, reference))
        require(work, "scope:depend", scope)
        recorded = depend_in(work, scope, add, remove, reason)
        return Change(work.briefs.load_to_edit(scope.name), recorded)


def depend_in(
    work: UnitOfWork, scope: Scope, add: Sequence[str], remove: Sequence[str], reason: str | None
) -> list[Event]:
    # A brief may spell a dependency as a plan id, or name one that no longer exists.
    named_by = {stem_of(each): queue.named(work.db, stem_of(each)) for each in scope.brief.dependencies}
    new = [name for each in add if (name := load(work, each).name) not in named_by.values()]
    gone = {stem_of(each) if stem_of(each) in named_by else resolve(work.project, each) for each in remove}
    spellings = {spelling for spelling, name in named_by.items() if gone & {spelling, name}}
    needs = partial(queue.needs, work.db)
    rule = partial(dependencies.change, add=new, remove=spellings, needs=needs, reason=reason)
    return work.briefs.edit(scope.name, rule)
