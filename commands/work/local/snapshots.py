"""Naming a project's local streams, and reading their states without folding them.

Leases, rituals, generations, binds and ordered plans belong to one checkout. They are numbered, and the latest counts.
Grants, the UAT lock and escalations have names, and are shared by all the worktrees of a database.
"""

from typing import TYPE_CHECKING, Any

from xledger.commands.work.project import Project
from xledger.ledger.store import log
from xledger.projections.read import snapshots

if TYPE_CHECKING:  # the hook loads the rules of authority only if there has been a campaign
    from xledger.ledger.authority.gate import UatState


def of(project: Project, stream: str | None) -> Any:
    return snapshots.of(project.db, stream)


def latest_stream(project: Project, kind: str) -> str | None:
    return log.last_stream_under(project.db, f"{kind}/{project.site}")


def latest(project: Project, kind: str) -> Any:
    return snapshots.last_under(project.db, f"{kind}/{project.site}")


def latest_with_key(project: Project, kind: str, key: str) -> Any:
    return snapshots.last_with_key(project.db, f"{kind}/{project.site}", key)


def latest_of_each_checkout(project: Project, kind: str) -> list[Any]:
    """The states come in the order that their streams began."""
    return snapshots.last_of_each_key(project.db, f"{kind}/{project.instance}")


def shared_stream(project: Project, kind: str, name: str = "state") -> str:
    return f"{kind}/{project.instance}/{name}"


def shared(project: Project, kind: str) -> list[Any]:
    return snapshots.all_under(project.db, f"{kind}/{project.instance}")


def uat(project: Project) -> "UatState | None":
    state: UatState | None = of(project, shared_stream(project, "uat"))
    return state
