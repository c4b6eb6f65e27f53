"""Reading the state of local streams without folding them."""

from typing import Any

import orjson

from xledger.commands.work.project import Project
from xledger.ledger.store import log


def of(project: Project, stream: str | None) -> Any:
    row = project.db.execute("SELECT state FROM snapshots WHERE stream = ?", (stream,)).fetchone()
    return row and orjson.loads(row[0])


def latest_stream(project: Project, kind: str) -> str | None:
    """Leases, rituals, generations and binds are numbered within their checkout. Only the last one counts."""
    return log.last_stream_under(project.db, f"{kind}/{project.site}")


def latest(project: Project, kind: str) -> Any:
    query = "SELECT state FROM snapshots WHERE stream > ? AND stream < ? ORDER BY stream DESC LIMIT 1"
    row = project.db.execute(query, (f"{kind}/{project.site}/", f"{kind}/{project.site}0")).fetchone()
    return row and orjson.loads(row[0])


def latest_with_key(project: Project, kind: str, key: str) -> Any:
    query = "SELECT max(stream) FROM snapshots WHERE key = ? AND stream > ? AND stream < ?"
    [(stream,)] = project.db.execute(query, (key, f"{kind}/{project.site}/", f"{kind}/{project.site}0"))
    return of(project, stream)


def latest_of_each_checkout(project: Project, kind: str) -> list[Any]:
    """In the order that they began."""
    query = """
        SELECT state FROM (SELECT state, max(stream) AS last FROM snapshots WHERE key > ? AND key < ? GROUP BY key)
        ORDER BY (SELECT min(position) FROM events WHERE stream = last)
    """
    return [orjson.loads(state) for (state,) in project.db.execute(query, _range(project, kind))]


def shared_stream(project: Project, kind: str, name: str = "state") -> str:
    """Grants, the UAT lock and escalations are shared by all the worktrees of a database."""
    return f"{kind}/{project.instance}/{name}"


def shared(project: Project, kind: str) -> list[Any]:
    query = "SELECT state FROM snapshots WHERE stream > ? AND stream < ? ORDER BY stream"
    return [orjson.loads(state) for (state,) in project.db.execute(query, _range(project, kind))]


def uat(project: Project) -> Any:
    return of(project, shared_stream(project, "uat"))


def _range(project: Project, kind: str) -> tuple[str, str]:
    return f"{kind}/{project.instance}/", f"{kind}/{project.instance}0"
