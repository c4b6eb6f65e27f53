"""Editing scopes: their words, their criteria, and their place among the others."""

from collections.abc import Sequence
from functools import partial

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.results import Change
from xledger.commands.services.scopes.depend import depend_in
from xledger.commands.services.scopes.lifecycle import require
from xledger.commands.services.scopes.lookup import resolve_all, resolve_in
from xledger.commands.services.scopes.placing import Beside, make_room, set_parent
from xledger.commands.services.service import asking_a_person, service
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger import lifecycle
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import editing, planning
from xledger.ledger.scope.criteria import criteria
from xledger.ledger.scope.editing import BriefEdit
from xledger.ledger.scope.evidence_gate import judge
from xledger.ledger.scope.fields import Fields, fields_of
from xledger.ledger.scope.state import Scope
from xledger.ledger.tool_guard.own_terms import changes_own_terms


class Edit(NamedTuple):
    brief: BriefEdit = BriefEdit()
    beside: Beside | None = None
    parent: str | None = None
    """Empty to have no parent, and None to keep the one that it has."""
    depend_on: Sequence[str] = ()
    drop_dependencies: Sequence[str] = ()
    seen: Scope | None = None
    """The scope that the edit was worked out from. It is refused if someone has changed the same part since."""


class Edited(NamedTuple):
    changes: list[Change]
    """Each has the scope as it was `before`."""

    def as_json(self) -> Object:
        each = [one._replace(before=None).as_json() | {"fields": changed_parts(one)} for one in self.changes]
        return each[0] if len(each) == 1 else Change.all_as_json(self.changes) | {"scopes": each}


@service
def edit(caller: Caller, references: Sequence[str], wanted: Edit, reason: str | None = None) -> Edited:
    """Several scopes get the same edit, all or none. Given a rank or a place, they follow each other in that order."""

    def attempt(caller: Caller) -> Edited:
        with write(caller, "scope:edit") as work:
            names = resolve_all(work, references)
            _require_fit(wanted, len(names))
            parent = work.briefs.load_to_edit(resolve_in(work, wanted.parent)) if wanted.parent else None
            places = _places(work, names, wanted)
            return Edited([_edit(work, name, wanted, places.get(name, {}), parent, reason) for name in names])

    return asking_a_person(caller, "change what is asked of the work that this session is doing", attempt)


def changed_parts(change: Change) -> list[str]:
    before, after = _parts(change.before or change.scope), _parts(change.scope)
    return [name for name in after if before[name] != after[name]]


def _parts(scope: Scope) -> Object:
    brief = scope.brief
    return {
        **fields_of(brief),
        "criteria": [(each.label, each.terms) for each in criteria(brief)],
        "parent": [link.target for link in brief.links() if link.kind == "parent"],
        "depends_on": brief.dependencies,
    }


def _require_fit(wanted: Edit, count: int) -> None:
    fields, items = wanted.brief.fields, wanted.brief.items
    if count > 1 and ("title" in fields or items.reword or items.remove or items.checks):
        message = "A title, or a change to a criterion that is there, is for one scope at a time."
        raise BadUsage("bad-usage", message, "Name one scope.")
    if wanted.beside and ("rank" in fields or "priority" in fields):
        message = "A place before or after another scope sets both the rank and the priority."
        raise BadUsage("bad-usage", message, "Leave out --rank and --priority, or --before and --after.")


def _places(work: UnitOfWork, names: list[str], wanted: Edit) -> dict[str, Fields]:
    if wanted.beside:
        return make_room(work, names, wanted.beside)
    rank = wanted.brief.fields.get("rank")
    return {} if rank is None else {name: {"rank": rank + number} for number, name in enumerate(names)}


def _edit(work: UnitOfWork, name: str, wanted: Edit, place: Fields, parent: Scope | None, reason: str | None) -> Change:
    before = work.briefs.load_to_edit(name)
    require(work, "scope:edit", before)
    if wanted.seen:
        _require_unchanged(wanted.seen, before, wanted)
    if "priority" in place and planning.urgency(place["priority"]) == planning.urgency(
        planning.priority_of(before.brief)
    ):
        del place["priority"]
    own = wanted.brief._replace(fields=wanted.brief.fields | place)
    recorded = work.briefs.edit(name, partial(editing.decide, wanted=own, reason=reason))
    if wanted.parent is not None:
        recorded += set_parent(work, name, parent and work.briefs.load_to_edit(parent.name))
    if wanted.depend_on or wanted.drop_dependencies:
        recorded += depend_in(work, work.briefs.load_to_edit(name), wanted.depend_on, wanted.drop_dependencies, reason)
    after = work.briefs.load_to_edit(name)
    held = (work.briefs.peek(name) or before)._replace(brief=before.brief)  # it may be running in another worktree
    if changes_own_terms(held, after.brief, work.author.session):
        require(work, lifecycle.EDIT_OWN_TERMS, before)
    _note_consequences(work, before, after, is_placed=bool(wanted.beside))
    return Change(after, recorded, before)


def _require_unchanged(seen: Scope, now: Scope, wanted: Edit) -> None:
    touched = [*wanted.brief.fields, *["criteria"] * any(wanted.brief.items), *["parent"] * (wanted.parent is not None)]
    if clashes := [each for each in changed_parts(Change(now, (), seen)) if each in touched]:
        message = f"Someone changed the {', '.join(clashes)} of {now.name} while you were editing it."
        raise Refusal("edit-overtaken", message, command("scope:edit", now.name))


def _note_consequences(work: UnitOfWork, before: Scope, after: Scope, *, is_placed: bool) -> None:
    old, new = criteria(before.brief), criteria(after.brief)
    proven = {each.record for each in old if each.record and judge(before, each).met}
    if stale := [each.label for each in new if each.record in proven and not judge(after, each).met]:
        work.notes.append(f"Item {', '.join(stale)} of {after.name} has to be proven again, in its new wording.")
    priorities = [planning.priority_of(each.brief) or "medium" for each in (before, after)]
    if is_placed and priorities[0] != priorities[1]:
        work.notes.append(
            f"To stand there, {after.name} now has the priority {priorities[1]}, and not {priorities[0]}."
        )
    if after.brief.data != before.brief.data and (team := work.briefs.peek(after.name)) and team.folder != after.folder:
        fix = command("ledger:rebuild")
        work.notes.append(f"{after.name} is in {team.folder}/ on another branch. If git cannot merge the two: {fix}")
    is_weakened = not {each.terms for each in old} <= {each.terms for each in new}
    if is_weakened and before.folder != "proposed":
        work.notes.append(f"{after.name} was accepted with other criteria, so the audit will show this change.")
