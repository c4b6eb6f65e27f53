"""Ending scopes, one or several, and what becomes of their children."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import Change
from xledger.commands.services.scopes.lifecycle import apply, complete_in
from xledger.commands.services.scopes.lookup import resolve_all
from xledger.commands.services.service import require_choice, service
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.errors import command
from xledger.ledger.formats.exact_json import Object, text_of
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import transitions as rules
from xledger.ledger.scope.state import Scope
from xledger.ledger.wording import first_few
from xledger.projections.read import scopes

Action = Literal["scope:complete", "scope:fail", "scope:cancel"]

_SHOWN = 10


class Ended(NamedTuple):
    changes: list[Change]
    """One for each scope that was named."""
    cascaded: list[Change]
    open_children: list[str]
    """The descendants that are left unfinished."""

    def as_json(self) -> Object:
        """One scope gives the keys of any other transition."""
        own = self.changes[0].as_json() if len(self.changes) == 1 else Change.all_as_json(self.changes)
        return own | {"cascaded": [each.as_json() for each in self.cascaded], "open_children": self.open_children}


@service
def end(
    caller: Caller,
    action: Action,
    references: Sequence[str],
    reason: str | None = None,
    delivery: dict[str, str] | None = None,
    *,
    cascade: bool = False,
) -> Ended:
    """If any scope is refused, none is ended. `cascade` cancels their unfinished descendants.

    `delivery` is what the caller says about the merge. It is recorded, also on completed work, and not checked.
    """
    if delivery and "non_delivery" in delivery:
        require_choice(delivery["non_delivery"], "non_delivery", rules.NOT_DELIVERED)
    with write(caller, action) as work:
        changes = [_end(work, action, name, reason, delivery or None) for name in resolve_all(work, references)]
        ended = Ended(changes, [], [])
        for parent in (each.scope for each in changes):
            children = [each for each in _unfinished_below(work, parent) if each not in ended.open_children]
            if cascade:
                why = f"its parent {parent.name} is {parent.status}" + (f": {reason}" if reason else "")
                here = _wholly_here(work, children)
                ended.cascaded.extend(_end(work, "scope:cancel", each, why) for each in here)
                children = [each for each in children if each not in here]
            if children:
                ended.open_children.extend(children)
                work.notes.append(_warning(action, parent, children, cascade=cascade))
        if action != "scope:complete":
            _note_dependents(work, [each.scope for each in (*changes, *ended.cascaded) if each.events])
    return ended


def _note_dependents(work: UnitOfWork, ended: list[Scope]) -> None:
    from xledger.projections.read import queue

    for scope in ended:
        names = queue.linking(work.db, "dependency", scope.name, text_of(scope.brief.plan.get("id")))
        if waiting := [e.name for e in map(work.briefs.peek, names) if e and e.folder in ("proposed", "pending")]:
            listed = ", ".join(first_few(waiting, _SHOWN))
            work.notes.append(f"{listed} cannot start while waiting for {scope.name}. See: {command('attention')}")


def _end(
    work: UnitOfWork, action: Action, name: str, reason: str | None, delivery: dict[str, str] | None = None
) -> Change:
    scope = work.briefs.load(name)
    if action == "scope:complete":
        return complete_in(work, scope, reason, delivery)
    return apply(work, action, scope, partial(rules.fail if action == "scope:fail" else rules.cancel, reason=reason))


def _wholly_here(work: UnitOfWork, names: list[str]) -> list[str]:
    """To cancel any other would bring a branch's work into this change, though nobody named that scope."""
    from xledger.commands.work.standing.places import Places

    places = Places(work.project)
    return [name for name in names if work.briefs.in_file(name) and not places.of_stream(name)]


def _warning(action: Action, parent: Scope, children: list[str], *, cascade: bool) -> str:
    listed, by_name = ", ".join(first_few(children, _SHOWN)), command("scope:cancel", *children)
    if cascade:
        return f"Left as they are, since they have work on another branch: {listed}. To cancel them anyway: {by_name}"
    # Completing or cancelling a second time changes nothing, but failing a second time is refused.
    way = (
        f"{by_name} (next time, add --cascade)" if action == "scope:fail" else command(action, parent.name, "--cascade")
    )
    return (
        f"{parent.name} has unfinished children, which will not be offered: {listed}."
        f" Give them another parent with scope:edit, or cancel them too: {way}"
    )


def _unfinished_below(work: UnitOfWork, parent: Scope) -> list[str]:
    names_a_child = any(link.kind == "child" for link in parent.brief.links())
    if not (names_a_child or any(scopes.linking_to(work.db, each) for each in (parent.name, *parent.former_names))):
        return []
    from xledger.projections.read.relations import Relations

    relations = Relations(work.db)
    below = map(work.briefs.peek, relations.unfinished(relations.all_of(parent.name, "child")))
    return [each.name for each in below if each and each.folder not in ("completed", "cancelled")]
