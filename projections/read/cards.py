"""Scopes as lists and boards show them, and the queries that find them."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from sqlite3 import Connection

from xledger.ledger.formats.paths import FOLDERS
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.state import Holder
from xledger.projections import search

SORTS = {
    "rank": "queue_key",
    "priority": "queue_key",
    "age": "since, queue_key",
    "updated": "changed_at DESC, queue_key",
    "due": "due IS NULL, due, queue_key",
    "name": "substr(queue_key, instr(queue_key, ' '))",
    "title": "title COLLATE NOCASE, queue_key",
}
"""Each order that a user can ask for. It goes across the folders."""

_COLUMNS = """
    scopes.stream, path, folder, status, title, plan_id, rank, short_id, first_name, priority, assignee, due,
    stamped_at, since, worked_at, holder_actor, holder_session, holder_worktree, block_reason
"""
_AMONG = "stream IN (SELECT value FROM json_each(?))"
_HOLDER = "(coalesce(holder_actor, ''), coalesce(holder_session, ''), coalesce(holder_worktree, ''))"
_HOLDERS_GIVEN = """
    SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]') FROM json_each(?)
"""
_IS_REVIEWED_SINCE = "EXISTS (SELECT 1 FROM reviews r WHERE r.stream = 'review/' || first_name AND r.worked_at >= ?)"


class Card(NamedTuple):
    name: str
    path: str
    folder: str
    status: str
    title: str
    plan_id: str | None
    rank: int | None
    short_id: str
    first_name: str
    priority: str | None
    assignee: str | None
    due: str | None
    stamped_at: str
    """The time that the brief itself gives."""
    since: str
    """When it got its status."""
    worked_at: str
    """The last sign of work in its own stream."""
    holder_actor: str | None
    holder_session: str | None
    holder_worktree: str | None
    block_reason: str | None

    @property
    def holder(self) -> Holder | None:
        worktree = self.holder_worktree
        return None if worktree is None else Holder(self.holder_actor, self.holder_session, worktree)


class Filter(NamedTuple):
    """A scope must meet every condition that is set."""

    folders: Sequence[str] = ()
    statuses: Sequence[str] = ()
    """`active` stands for both `running` and `blocked`."""
    tags: Sequence[str] = ()
    """It must have all of these."""
    text: str | None = None
    changed_since: str | None = None
    idle_before: str | None = None
    """It has shown no sign of work since before this time."""
    due_before: str | None = None
    holders: Sequence[Holder] | None = None
    """One of these holds it."""
    other_holders: Sequence[Holder] | None = None
    """None of these holds it."""
    but: Collection[str] = ()
    """Its name is none of these."""


def matching(db: Connection, wanted: Filter, sort: str | None = None) -> Iterator[Card]:
    """By folder and then as the queue has them, unless `sort` is given. Rows are read only as the caller iterates."""
    if sort:
        yield from _select(db, *_conditions(db, wanted), SORTS[sort])
        return
    where, [_, *values] = _conditions(db, wanted._replace(folders=FOLDERS[:1]))  # the first value is the folder
    for folder in (each for each in FOLDERS if each in (wanted.folders or FOLDERS)):
        yield from _select(db, where, [folder, *values], "queue_key")


def column(db: Connection, folder: str, wanted: Filter, limit: int) -> list[Card]:
    """One column of the board: waiting work as the queue has it, active work oldest first, ended work newest first."""
    order = {"active": "since", "completed": "stamped_at DESC", "cancelled": "stamped_at DESC"}.get(folder, "queue_key")
    where, values = _conditions(db, wanted._replace(folders=[folder]))
    return list(_select(db, where, [*values, limit], f"{order}, queue_key LIMIT ?"))


def first(db: Connection, wanted: Filter, sort: str, limit: int) -> list[Card]:
    where, values = _conditions(db, wanted)
    return list(_select(db, where, [*values, limit], f"{SORTS[sort]} LIMIT ?"))


def holders(db: Connection) -> list[Holder]:
    """Each once."""
    query = "SELECT DISTINCT holder_actor, holder_session, holder_worktree FROM scopes WHERE folder = 'active'"
    return [Holder(*row) for row in db.execute(query) if row[2] is not None]


def oldest(db: Connection, names: Iterable[str], limit: int) -> list[Card]:
    return list(_select(db, _AMONG, [json.dumps(list(names)), limit], f"{SORTS['age']} LIMIT ?"))


def count(db: Connection, wanted: Filter) -> int:
    where, values = _conditions(db, wanted)
    return int(db.execute(f"SELECT count(*) FROM scopes WHERE {where}", values).fetchone()[0])


def named(db: Connection, names: Iterable[str]) -> dict[str, Card]:
    """Those that exist, in the order of the queue."""
    found = _select(db, _AMONG, [json.dumps(list(names))], "queue_key")
    return {each.name: each for each in found}


def _select(db: Connection, where: str, values: Sequence[object], order: str) -> Iterator[Card]:
    return map(Card._make, db.execute(f"SELECT {_COLUMNS} FROM scopes WHERE {where} ORDER BY {order}", values))


def _conditions(db: Connection, wanted: Filter) -> tuple[str, list[object]]:
    found: list[tuple[str, Sequence[object]]] = []
    words = search.condition(db, wanted.text) if wanted.text else None
    if wanted.folders:
        # With the plus sign SQLite starts from the search's few hits, and not from the folders' many scopes.
        found.append((f"{'+' * bool(words and words.is_narrow)}folder IN ({_marks(wanted.folders)})", wanted.folders))
    if wanted.statuses:
        is_active = " OR folder = 'active'" * ("active" in wanted.statuses)
        found.append((f"(status IN ({_marks(wanted.statuses)}){is_active})", wanted.statuses))
    for tag in wanted.tags:
        found.append(("scopes.stream IN (SELECT stream FROM scope_tags WHERE tag = ?)", [search.fold_text(tag)]))
    if words:
        found.append((words.sql, words.values))
    for test, holders in (("IN", wanted.holders), ("NOT IN", wanted.other_holders)):
        if holders is not None:
            listed = json.dumps([[each or "" for each in holder] for holder in holders])
            found.append((f"{_HOLDER} {test} ({_HOLDERS_GIVEN})", [listed]))
    if wanted.but:
        found.append(("scopes.stream NOT IN (SELECT value FROM json_each(?))", [json.dumps(list(wanted.but))]))
    if wanted.idle_before:
        found.append((f"worked_at < ? AND NOT {_IS_REVIEWED_SINCE}", [wanted.idle_before] * 2))
    bounds = {
        "changed_at >= ?": wanted.changed_since,
        "due < ?": wanted.due_before,
    }
    found += [(test, [bound]) for test, bound in bounds.items() if bound]
    return " AND ".join(test for test, _ in found) or "true", [value for _, values in found for value in values]


def _marks(values: Sequence[str]) -> str:
    return ", ".join("?" * len(values))
