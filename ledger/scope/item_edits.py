"""Adding, rewording, reordering and removing criteria."""

from collections.abc import Mapping, Sequence

from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import Object, list_of, object_of, text_of
from xledger.ledger.formats.xbrief import CHILDREN, Brief
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.criteria import CHECK, Criterion, clause_number, criteria
from xledger.ledger.wording import first_few, one_line

_LABELS_SHOWN = 10


class NewItem(NamedTuple):
    title: str
    check: str | None = None

    def as_json(self) -> Object:
        return {"title": self.title, "status": "pending"} | ({CHECK: self.check} if self.check else {})


class ItemEdits(NamedTuple):
    """Criteria are named by their labels as they were before any of these edits."""

    add: Sequence[NewItem] = ()
    reword: Mapping[str, str] = {}
    checks: Mapping[str, str | None] = {}
    remove: Sequence[str] = ()
    order: Sequence[str | None] = ()
    """If given, every label that stays, in the new order. Each None is the place of the next item that is added."""


def edit_items(draft: Brief, edits: ItemEdits) -> None:
    """Change a draft. An acceptance clause that repeats a criterion is reworded or removed with it.

    A new criterion gets no clause: two branches would give theirs the same number, and so conflict.
    """
    found = criteria(draft)
    reworded = [(_named(found, label), title) for label, title in edits.reword.items()]
    checked = [(_named(found, label), check) for label, check in edits.checks.items()]
    removed = [_named(found, label) for label in edits.remove]
    if both := [each.label for each, _ in (*reworded, *checked) if each in removed]:
        raise BadUsage("bad-usage", f"Item {both[0]} cannot be both changed and removed.", "Ask for one or the other.")
    if any(len({each.key for each, _ in pairs}) < len(pairs) for pairs in (reworded, checked)):
        raise BadUsage("bad-usage", "One item is named twice for the same change.", "Name it once.")
    clauses = _clauses(draft)
    for criterion, title in reworded:
        _reword(criterion, title, _clause_of(clauses, criterion))
    for criterion, check in checked:
        _set_check(criterion, check)
    for criterion in removed:
        _remove(draft, criterion, [each for each in found if _is_within(each, criterion)])
    added = [each.as_json() for each in edits.add if edits.order or not _is_there(draft, each)]
    for item in added:
        draft.plan["items"] = [*list_of(draft.plan.get("items")), item]
    if edits.order:
        new = iter(added)
        _reorder(draft, [_named(found, label).item.fields if label else next(new) for label in edits.order])


def _is_there(draft: Brief, new: NewItem) -> bool:
    """Running a command again must not add the same criterion twice."""
    same = next((each for each in criteria(draft) if each.title == one_line(new.title)), None)
    if same and new.check and new.check != same.check:
        message = f"Item {same.label} says that already, but does not have this check."
        raise BadUsage("item-exists", message, f"Use --set-check {same.label} COMMAND.")
    return same is not None


def _named(found: list[Criterion], label: str) -> Criterion:
    by_label = (each for each in found if each.label == label)
    by_position = (each for each in found if each.item.position == label.removeprefix("@"))
    if criterion := next(by_label, None) or next(by_position, None):
        return criterion
    known = ", ".join(first_few([each.label for each in found], _LABELS_SHOWN))
    raise BadUsage(
        "item-not-found", f"There is no item {label}.", f"Use one of {known}." if found else "Add one first."
    )


def _reword(criterion: Criterion, title: str, clause: Object | None) -> None:
    if one_line(title) == criterion.title:
        return
    if not (clause and clause_number(criterion.item.title)):
        criterion.item.fields["title"] = title
    if clause:
        clause["text"] = one_line(title)
    _untick(criterion)


def _set_check(criterion: Criterion, check: str | None) -> None:
    if (check or "") != criterion.check:
        criterion.item.fields.pop(CHECK, None)
        criterion.item.fields.update({CHECK: check} if check else {})
        _untick(criterion)


def _untick(criterion: Criterion) -> None:
    """A tick was given for other terms."""
    if criterion.item.status.startswith("complete"):
        criterion.item.fields["status"] = "pending"


def _remove(draft: Brief, criterion: Criterion, with_parts: list[Criterion]) -> None:
    for siblings in _lists(draft):
        siblings[:] = [each for each in siblings if each is not criterion.item.fields]
    kept = {each.title for each in criteria(draft)}
    clauses = _clauses(draft)
    gone = [_clause_of(clauses, each) for each in with_parts if each.title not in kept]
    clauses[:] = [each for each in clauses if each not in filter(None, gone)]


def _is_within(part: Criterion, whole: Criterion) -> bool:
    return f"{part.item.position}.".startswith(f"{whole.item.position}.")


def _reorder(draft: Brief, order: list[Object]) -> None:
    place = {id(item): number for number, item in enumerate(order)}
    for siblings in _lists(draft):
        siblings.sort(key=lambda item: place.get(id(item), len(place)))


def _lists(draft: Brief) -> list[list[Object]]:
    holders = [draft.plan, *(each.fields for each in draft.items())]
    return [holder[key] for holder in holders for key in CHILDREN if holder.get(key)]


def _clauses(draft: Brief) -> list[Object]:
    return list_of(object_of(draft.plan.get("acceptance")).get("clauses"))


def _clause_of(clauses: list[Object], criterion: Criterion) -> Object | None:
    return next((each for each in clauses if one_line(text_of(object_of(each).get("text"))) == criterion.title), None)
