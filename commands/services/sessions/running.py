"""The scopes that are running in a checkout, as the hook sees them: from the read tables, without folding."""

from collections.abc import Iterator
from contextlib import suppress

import orjson

from xledger.commands.work.policy import policy
from xledger.commands.work.project import Project
from xledger.ledger import __version__
from xledger.ledger.errors import Refusal
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.xbrief import MAX_SCOPE_BYTES, Brief, fingerprint
from xledger.ledger.store import log
from xledger.ledger.tool_guard.fence import Fence, Running

_SELECT = "SELECT stream, plan_id, path, digest, fence FROM running_scopes JOIN scopes USING (stream)"


def running_scopes(project: Project, session: str) -> Iterator[Running]:
    """Those that this session activated; failing that, those activated in this worktree; failing that, any.

    Only a scope whose brief is in this checkout's `active/` counts.
    """
    for condition, value in (("session = ?", session), ("worktree = ?", project.checkout.root), ("?", 1)):
        found = False
        for name, plan_id, path, digest, fence in project.db.execute(f"{_SELECT} WHERE {condition}", (value,)):
            if project.checkout.stat(path):
                found = True
                yield _as_edited(project, Running(name, plan_id, Fence(*orjson.loads(fence)), path, digest))
        if found:
            return


def why_stopped(project: Project, scope: Running) -> Refusal | None:
    """What the gate table says against more work on the scope.

    Asking it means folding two streams, which would double the hook's time. So the answer is cached with all that
    it depends on, and a scope that has no reviews is not asked about at all.
    """
    reviewed = log.last_position(project.db, f"review/{scope.name}")
    if reviewed is None:
        return None
    breaker = policy(project)["remediationBreaker"]
    key, changed = f"stopped:{scope.name}", log.last_position(project.db, scope.name)
    inputs = [__version__, reviewed, changed, scope.digest, breaker]
    cached = project.cache.get(key)
    if not cached or cached["inputs"] != inputs:
        with project.write_lock():
            project.cache.set(key, cached := {"inputs": inputs, "refusal": _ask_the_gates(project, scope.name)})
    return cached["refusal"] and Refusal(**cached["refusal"])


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
    """An edit to the brief counts at once, as it would for the next verb."""
    with suppress(exact_json.Unreadable):
        text = exact_json.decode(project.checkout.read(scope.path, MAX_SCOPE_BYTES) or b"")
        if (digest := fingerprint(text)) != scope.digest:
            return scope._replace(fence=Fence(*Brief.parse(text).fence), digest=digest)
    return scope
