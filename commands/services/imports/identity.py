"""Telling which scope, if any, an item of another tracker has become."""

from collections.abc import Collection, Sequence

from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.digest import digest
from xledger.ledger.formats.exact_json import Object, encodable
from xledger.ledger.imports import backlog_md
from xledger.ledger.imports.item import Item, source_of
from xledger.ledger.scope.state import Scope
from xledger.projections.read import scopes

Listed = Collection[tuple[str, str]]
"""The id and the title of every item that the tracker has now."""


def scope_of(work: UnitOfWork, source: str, item_id: str) -> Scope | None:
    found = filter(None, map(work.briefs.peek, scopes.with_plan_id(work.db, encodable(item_id))))
    return next((each for each in found if source_of(each.brief).get("from") == source), None)


def with_lasting_ids(work: UnitOfWork, items: Sequence[Item]) -> list[Item]:
    """Backlog.md gives an archived task's id to the next new one, and a promoted draft a new id.

    A link means the first item that has the id.
    """
    listed, found = {(each.id, each.title) for each in items}, list[Item]()
    first_with, linked = dict[str, Object](), dict[str, str]()
    for item in items:
        scope = scope_of(work, backlog_md.SOURCE, item.id)
        first = first_with.setdefault(item.id, source_of(scope.brief) if scope else item._asdict())
        own_id = _id_as_a_draft(work, item, listed) or _id_beside(first, item, listed)
        linked.setdefault(item.id, own_id)
        found.append(item._replace(id=own_id))
    return [
        each._replace(
            parent=each.parent and linked.get(each.parent, each.parent),
            dependencies=[linked.get(e, e) for e in each.dependencies],
        )
        for each in found
    ]


def _id_as_a_draft(work: UnitOfWork, item: Item, listed: Listed) -> str | None:
    """The id under which it was brought before it was promoted."""
    for scope in filter(None, map(work.briefs.peek, scopes.with_title(work.db, encodable(item.title)))):
        earlier = source_of(scope.brief)
        is_same = (earlier.get("from"), earlier.get("created")) == (backlog_md.SOURCE, item.created)
        if is_same and (draft := str(earlier.get("id"))).startswith("DRAFT-") and (draft, item.title) not in listed:
            return draft
    return None


def _id_beside(first: Object, item: Item, listed: Listed) -> str:
    """`first` had the id first. Another title is only a rewording, unless an item still has the old one."""
    is_reworded = (item.id, first.get("title")) not in listed
    is_same = first.get("created") == item.created and (first.get("title") == item.title or is_reworded)
    return item.id if is_same else f"{item.id}-{digest(item.created.encode(errors='replace'))[:4]}"
