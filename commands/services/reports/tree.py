"""Scopes with their parents and their dependencies, for `scope:tree` and for the page's graph."""

from itertools import islice

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.scopes.listing import Listed, Lister
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.services.service import service
from xledger.commands.work.report import report
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import ENDED, FOLDERS
from xledger.ledger.named_tuple import NamedTuple
from xledger.projections.read import cards, relations, scopes


class Node(NamedTuple):
    listed: Listed
    parents: list[str]
    children: list[str]
    """Those that are in the tree, in the order of the queue."""
    depends_on: dict[str, str]
    """Each with its status."""

    def as_json(self) -> Object:
        related = {"parents": self.parents, "children": self.children, "depends_on": list(self.depends_on)}
        return self.listed.as_json() | related


class Tree(NamedTuple):
    nodes: dict[str, Node]
    """By name, in the order of the queue."""
    is_cut: bool
    """Whether the limit left some out."""

    def as_json(self) -> Object:
        return {"scopes": [each.as_json() for each in self.nodes.values()], "cut": self.is_cut}


@service
def tree(
    caller: Caller,
    reference: str | None,
    as_of: str | None = None,
    *,
    with_ended: bool = False,
    limit: int | None = None,
) -> Tree:
    with report(caller, as_of) as project:
        name = resolve(project, reference, loosely=True) if reference else None
        if name and not cards.named(project.db, [name]):
            raise Refusal(
                "scope-not-found", f"{name} is not in the ledger{' by then' * bool(as_of)}.", command("status")
            )
        return tree_in(Lister(project, as_of), name, with_ended=with_ended, limit=limit)


def tree_in(lister: Lister, name: str | None, *, with_ended: bool = False, limit: int | None = None) -> Tree:
    """Round one scope, or else all the scopes that are related to another. Groups that have ended are left out."""
    related, db = lister.relations, lister.project.db
    if name:
        family = [name, *related.all_of(name, "child")]
        needed = [other for each in family for other in related.all_of(each, "dependency")]
        names = [*family, *related.all_of(name, "parent"), *needed, *related.of(name, "dependent")]
    else:
        every = scopes.in_folders(db, ("active", "pending", "proposed", *FOLDERS[ENDED:] * with_ended))
        is_linked = (each for each in every if _has_any(related, each))
        seeds = list(islice(is_linked, None if limit is None else limit + 1))
        above = dict.fromkeys(other for each in seeds for other in related.all_of(each, "parent"))
        family = [*seeds, *above, *(other for each in (*above, *seeds) for other in related.all_of(each, "child"))]
        names = [*family, *(other for each in family for other in related.of(each, "dependency"))]
    names = list(dict.fromkeys(names))
    found = cards.named(db, names[:limit])
    order = {each: number for number, each in enumerate(found)}

    def node(listed: Listed) -> Node:
        parents, children, needs = (related.of(listed.card.name, each) for each in ("parent", "child", "dependency"))
        shown = sorted((each for each in children if each in order), key=order.__getitem__)
        return Node(listed, [e for e in parents if e in order], shown, {each: related.status(each) for each in needs})

    nodes = {each.card.name: node(each) for each in lister.listed(found.values(), with_landings=False)}
    return Tree(nodes, limit is not None and len(names) > limit)


def _has_any(related: relations.Relations, name: str) -> bool:
    return any(related.of(name, kind) for kind in ("parent", "child", "dependency", "dependent"))
