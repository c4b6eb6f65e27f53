"""Keeping the links between briefs right when a scope moves or takes a new name."""

from functools import partial

from xledger.commands.work.tracked.briefs import Briefs
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.paths import is_safe
from xledger.ledger.scope import links
from xledger.ledger.scope.state import Scope
from xledger.projections.read import scopes


def update(briefs: Briefs) -> None:
    """For each scope whose path has changed, update the links that other briefs have to it."""
    while briefs.moved:
        name, _ = briefs.moved.popitem()
        if moved := briefs.in_file(name):
            for relative in linked_with(briefs, moved):
                try:
                    briefs.relink(relative, partial(links.follow, moved=moved))
                except Refusal as refusal:
                    briefs.work.notes.append(f"The link from {relative} to {name} was not updated. {refusal.message}")


def linked_with(briefs: Briefs, scope: Scope) -> list[str]:
    """The scope's parents and children, and any scope that depends on it by a name that it no longer has."""
    db = briefs.work.db
    names = {scopes.now_named(db, link.target) for link in scope.brief.links()} | {*scopes.linking_to(db, scope.name)}
    names |= {link.target for link in scope.brief.links()}
    for former in scope.former_names:
        names.update(scopes.linking_to(db, former, with_dependents=True))
    return sorted(filter(is_safe, names - {scope.name}))
