"""The scopes that are running in a checkout."""

from collections.abc import Iterator
from contextlib import suppress

import orjson

from xledger.commands.work.project import Project
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.xbrief import MAX_SCOPE_BYTES, Brief, fingerprint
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
                yield Running(name, plan_id, Fence(*(_edited_fence(project, path, digest) or orjson.loads(fence))))
        if found:
            return


def _edited_fence(project: Project, path: str, digest: str) -> tuple[list[str], list[str]] | None:
    """An edit counts at once, as it would for the next verb."""
    with suppress(exact_json.Unreadable):
        text = exact_json.decode(project.checkout.read(path, MAX_SCOPE_BYTES) or b"")
        return Brief.parse(text).fence if fingerprint(text) != digest else None
    return None
