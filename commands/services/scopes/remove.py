"""Removing a scope that should not be in the project at all. Its history stays."""

from functools import partial

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import Change
from xledger.commands.services.scopes.lifecycle import require
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.service import required_text, service
from xledger.commands.work.tracked.links import linked_with
from xledger.commands.work.write import write
from xledger.ledger.errors import command
from xledger.ledger.scope import events, links
from xledger.projections.read import queue


@service
def remove(caller: Caller, reference: str, reason: str) -> Change:
    """The change holds the scope as it last was. Its parents and children lose their links to it."""
    reason = required_text(reason, "reason")
    with write(caller, "scope:remove") as work:
        scope = load(work, reference)
        require(work, "scope:remove", scope)
        recorded = work.briefs.apply(scope.name, [events.Removed(), events.Dropped(reason)])
        for name in linked_with(work.briefs, scope):
            work.briefs.relink(name, partial(links.drop, removed=scope))
        for name in queue.linking(work.db, "dependency", scope.name, *scope.former_names):
            fix = command("scope:depend", name, "--remove", scope.name)
            work.notes.append(f"{name} still depends on it. To drop that: {fix}")
    return Change(scope, recorded)
