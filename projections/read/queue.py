"""Which scopes could come next, and what each waits for. These are only candidates: the gates still decide."""

import json
from collections.abc import Iterable, Iterator, Sequence
from sqlite3 import Connection

from xledger.ledger.formats.globs import overlap
from xledger.projections.search import fold_text

# A dependency names a scope or, failing that, a plan id or a name that a scope once had.
_SCOPE_NAMED = """coalesce(
    (SELECT stream FROM scopes WHERE stream = {0}), (SELECT min(stream) FROM scopes WHERE plan_id = {0}),
    (SELECT min(stream) FROM scope_links former WHERE former.target = {0} AND former.kind = 'former')
)"""
_HAS_UNMET_DEPENDENCY = f"""EXISTS (
    SELECT 1 FROM scope_links link WHERE link.stream = candidate.stream AND kind = 'dependency'
    AND (SELECT status FROM scopes WHERE stream = {_SCOPE_NAMED.format("link.target")}) IS NOT 'completed'
)"""


def ranked(db: Connection, folder: str, *, waiting: bool = False, tags: Sequence[str] = ()) -> Iterator[str]:
    """The scopes in a folder whose dependencies are met or, with `waiting`, are not met. Each has all of the tags.

    They come in the order of the queue, and are read only as far as the caller iterates.
    """
    query = f"SELECT stream FROM scopes candidate WHERE folder = ? AND {_HAS_UNMET_DEPENDENCY} = ?"
    query += " AND stream IN (SELECT stream FROM scope_tags WHERE tag = ?)" * len(tags)
    yield from (name for (name,) in db.execute(f"{query} ORDER BY queue_key", (folder, waiting, *map(fold_text, tags))))


def ranks(db: Connection, priority: str | None) -> list[tuple[str, int | None, str]]:
    """The name, the rank and the folder of each scope of this priority that has not begun."""
    query = "SELECT stream, rank, folder FROM scopes WHERE folder IN ('proposed', 'pending')"
    query += " AND coalesce(priority, 'medium') = ?"
    return db.execute(query, (priority or "medium",)).fetchall()


def highest_rank(db: Connection) -> int | None:
    """Among the scopes that have not ended."""
    query = "SELECT max(rank) FROM scopes WHERE folder IN ('proposed', 'pending', 'active')"
    rank: int | None = db.execute(query).fetchone()[0]
    return rank


def named(db: Connection, dependency: str) -> str:
    """The name of the scope that a dependency means. If there is no such scope, the dependency as it is written."""
    return str(
        db.execute(f"SELECT coalesce({_SCOPE_NAMED.format(':name')}, :name)", {"name": dependency}).fetchone()[0]
    )


def needs(db: Connection, name: str) -> list[str]:
    """What a scope waits for: its dependencies and its children. A completed scope waits for nothing."""
    query = """
        SELECT target FROM scope_links JOIN scopes USING (stream)
        WHERE stream = ? AND kind IN ('dependency', 'child') AND status != 'completed'
    """
    return [named(db, target) for (target,) in db.execute(query, (name,)).fetchall()]


def linking(db: Connection, kind: str, *targets: str) -> list[str]:
    """The scopes that name one of these as their parent, their child or a dependency."""
    query = "SELECT stream FROM scope_links WHERE target = ? AND kind = ?"
    return sorted({name for target in targets for (name,) in db.execute(query, (target, kind))})


def from_issues(db: Connection, folders: Iterable[str]) -> list[str]:
    query = "SELECT stream FROM scopes JOIN scope_links USING (stream) WHERE folder = ? AND kind IN ('issue', 'pr')"
    return [name for folder in folders for (name,) in db.execute(query, (folder,))]


def issues_in(db: Connection, folder: str) -> list[str]:
    query = "SELECT DISTINCT target FROM scopes JOIN scope_links USING (stream) WHERE folder = ? AND kind = 'issue'"
    return [target for (target,) in db.execute(query, (folder,))]


def held_by(db: Connection, actor: str | None, session: str | None, worktree: str | None) -> Iterator[str]:
    """The running scopes that this session holds, or that this actor holds in the worktree. None means any worktree."""
    query = "SELECT stream FROM running_scopes WHERE actor IS ? AND worktree IS coalesce(?, worktree)"
    query += " UNION SELECT stream FROM running_scopes WHERE session = ?"
    return (name for (name,) in db.execute(query, (actor, worktree, session)))


def running_in(db: Connection, worktree: str) -> dict[str, str | None]:
    """Each scope that is running in the worktree, with the session that holds it."""
    return dict(
        db.execute("SELECT stream, session FROM running_scopes WHERE worktree = ? ORDER BY stream", (worktree,))
    )


def running(db: Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT stream FROM running_scopes ORDER BY stream")]


def overlapping(db: Connection, name: str, paths: list[str]) -> list[str]:
    """The other running scopes that may touch any of the files that these paths match."""
    query = "SELECT stream, fence FROM running_scopes WHERE stream != ? AND fence NOT LIKE '[[]%'"
    fences = ((other, json.loads(fence)[0]) for other, fence in (db.execute(query, (name,)) if paths else ()))
    return [other for other, theirs in fences if any(overlap(one, each) for one in paths for each in theirs)]
