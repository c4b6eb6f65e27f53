"""How verbs describe a scope, and a change to one."""

from collections.abc import Sequence

from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event


def summary(scope: Scope, recorded: Sequence[Event] | None = None) -> dict[str, object]:
    """`recorded` is what the verb itself recorded, which is nothing if it had nothing to do."""
    described: dict[str, object] = {
        "name": scope.name,
        "path": scope.place.path,
        "folder": scope.folder,
        "status": scope.status,
        "title": scope.brief.title,
    }
    if recorded is not None:
        last = recorded[-1] if recorded else None
        described |= {"changed": bool(last), "event": last and last.id, "command": last and last.command}
    return described


def change_line(label: str, before: Scope, after: Scope, recorded: Sequence[Event]) -> str:
    file_name, status = after.place.file_name, f"(status: {after.status})"
    if not recorded:
        return f"No-op: {file_name} is already in {after.folder}/ {status}"
    if not after.folder:
        return f"{label} {file_name}"
    if before.folder == after.folder:
        return f"{label} {file_name}: stays in {after.folder}/ {status}"
    return f"{label} {file_name}: {before.folder}/ -> {after.folder}/ {status}"
