"""The scopes that are running in a checkout, read from the tables so that the hook need not replay any events."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from xledger.commands.work.local import leases
from xledger.commands.work.policy import policy
from xledger.commands.work.project import Project
from xledger.ledger import __version__
from xledger.ledger.errors import Refusal
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.xbrief import MAX_SCOPE_BYTES, Brief, fingerprint
from xledger.ledger.store import log
from xledger.ledger.tool_guard.fence import Fence, Running

_SELECT = "SELECT stream, plan_id, path, digest, fence FROM running_scopes JOIN scopes USING (stream)"
_FORMER_NAMES = "SELECT target FROM scope_links WHERE stream = ? AND kind = 'former'"
_FIRST_ROWS = 10


def running_scopes(project: Project, session: str) -> Iterator[Running]:
    """The scopes that this session activated; if none, those activated in this worktree; if none, all that run.

    Only a scope whose brief is in this checkout's `active/` counts.
    """
    for condition, value in (("session = ?", session), ("worktree = ?", project.checkout.root), ("?", 1)):
        found = False
        for name, plan_id, latest_path, digest, fence in _rows(project, condition, value):
            if path := next(filter(project.checkout.stat, _paths(project, name, latest_path)), None):
                found = True
                yield _as_edited(project, Running(name, plan_id, Fence(*json.loads(fence)), path, digest))
        if found:
            return


def held_elsewhere(project: Project, session: str) -> list[str]:
    """The first few scopes that the session could take over, and whose briefs are not yet in this `active/`."""
    worktrees = json.dumps(leases.worktrees_behind(project, session))
    query = f"{_SELECT} WHERE session = ? OR worktree IN (SELECT value FROM json_each(?)) ORDER BY stream"
    rows = project.db.execute(query, (session, worktrees)).fetchall()
    return [name for name, _, path, *_ in rows if not project.checkout.stat(path)][:_FIRST_ROWS]


def why_stopped(project: Project, scope: Running) -> Refusal | None:
    """The refusal, if any, that the gate table gives to more work on the scope.

    Asking the table means replaying the scope's events and its reviews, which would double the hook's time. So the
    answer is cached together with everything that it depends on, and a scope that has no reviews is not asked about.
    """
    names = [scope.name, *(name for (name,) in project.db.execute(_FORMER_NAMES, (scope.name,)))]
    reviews = [f"review/{name}" for name in names]
    reviewed = [log.last_position(project.db, name) for name in reviews]
    if not any(reviewed):
        return None
    breaker = policy(project)["remediationBreaker"]
    key, changed = f"stopped:{scope.name}", log.last_position(project.db, scope.name)
    shelved = sorted(each for name in (scope.name, *reviews) for each in project.shelved.get(name, ()))
    inputs = [__version__, reviewed, changed, shelved, scope.digest, breaker]
    cached = project.cache.get(key)
    if not cached or cached["inputs"] != inputs:
        project.cache.set(key, cached := {"inputs": inputs, "refusal": _ask_the_gates(project, scope.name)})
    return cached["refusal"] and Refusal(**cached["refusal"])


def _rows(project: Project, condition: str, value: object) -> Iterator[Any]:
    """A few rows and then the rest, since there can be thousands and the first usually settles the question."""
    query = f"{_SELECT} WHERE {condition} LIMIT ? OFFSET ?"
    first = project.db.execute(query, (value, _FIRST_ROWS, 0)).fetchall()
    yield from first
    if len(first) == _FIRST_ROWS:
        yield from project.db.execute(query, (value, -1, _FIRST_ROWS)).fetchall()


def _paths(project: Project, name: str, latest: str) -> Iterator[str]:
    """Where the scope's brief can be. A checkout keeps a former name until it has merged the rename."""
    yield latest
    folder, _, file_name = latest.rpartition("/")
    for (former,) in project.db.execute(_FORMER_NAMES, (name,)).fetchall():
        yield f"{folder}/{former}{file_name.removeprefix(name)}"


def _ask_the_gates(project: Project, name: str) -> dict[str, object] | None:
    from xledger.commands.services.scopes.lifecycle import require
    from xledger.commands.work.unit import UnitOfWork
    from xledger.ledger.lifecycle import WORK

    work = UnitOfWork(project)
    try:
        if scope := work.briefs.peek(name):
            require(work, WORK, scope)
    except Refusal as refusal:
        return refusal.as_json()
    return None


def _as_edited(project: Project, scope: Running) -> Running:
    """The scope as its file has it now. An edit counts before it is recorded, as it would for the next verb."""
    with suppress(exact_json.Unreadable):
        text = exact_json.decode(project.checkout.read(scope.path, MAX_SCOPE_BYTES) or b"")
        if (digest := fingerprint(text)) != scope.digest:
            return scope._replace(fence=Fence(*Brief.parse(text).fence), digest=digest)
    return scope
