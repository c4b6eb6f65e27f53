"""The rule of `scope:edit`: all that one command changes in a brief is one event."""

from collections.abc import Sequence

from xledger.ledger.errors import GateRefusal, Refusal, command
from xledger.ledger.formats.exact_json import texts_of
from xledger.ledger.formats.paths import ENDED, progress
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.edits import edit
from xledger.ledger.scope.fields import Fields, set_fields
from xledger.ledger.scope.item_edits import ItemEdits, edit_items
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Payload

_NO_FIELDS = Fields()
_TERMS = ("file_scope", "commands")


class BriefEdit(NamedTuple):
    fields: Fields = _NO_FIELDS
    add_tags: Sequence[str] = ()
    remove_tags: Sequence[str] = ()
    items: ItemEdits = ItemEdits()


def edited(brief: Brief, wanted: BriefEdit) -> Brief:
    draft = brief.draft()
    set_fields(draft, wanted.fields)
    if wanted.add_tags or wanted.remove_tags:
        tags = {each.casefold(): each for each in reversed([*texts_of(draft.plan.get("tags")), *wanted.add_tags])}
        kept = [each for each in (*texts_of(draft.plan.get("tags")), *wanted.add_tags) if tags[each.casefold()] == each]
        gone = {each.casefold() for each in wanted.remove_tags}
        set_fields(draft, {"tags": [each for each in dict.fromkeys(kept) if each.casefold() not in gone]})
    edit_items(draft, wanted.items)
    return draft


def decide(scope: Scope, wanted: BriefEdit, reason: str | None) -> list[Payload]:
    """`plan.updated` is left alone: reports and `scope:demote --batch` read it as the time of the last move."""
    draft = edited(scope.brief, wanted)
    if draft.data == scope.brief.data:
        return []
    if progress(scope.status) == ENDED and (any(wanted.items) or any(each in wanted.fields for each in _TERMS)):
        message = f"{scope.name} is {scope.status}, so its criteria, commands and file scope are history."
        fix = command("scope:reopen", scope.name, "--reason", "REASON")
        raise GateRefusal("wrong-folder", message, fix, folder=scope.folder, status=scope.status)
    return [edit(scope.place, scope.status, draft, reason)]


def require_can_adopt(parent: Scope, child: str, ancestors: Sequence[str]) -> None:
    """`ancestors` are the parent's."""
    if child in (parent.name, *ancestors):
        message = f"{parent.name} cannot be the parent of {child}: that would make a scope a part of itself."
        raise Refusal("parent-cycle", message, command("scope:tree", child))
