"""Directive's files under `.deft/` and its logs, as a whole: adopting them, and making them again."""

from collections.abc import Iterator
from typing import Any

from xledger.commands.adapters.checkout import plain, read_generated
from xledger.commands.work.changes import Changes
from xledger.commands.work.file_state import FileState
from xledger.commands.work.local import jsonl_logs, local_events, snapshots
from xledger.ledger.adopted_file import FileAdopted
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.formats.xbrief import MAX_SCOPE_BYTES
from xledger.ledger.store import log
from xledger.ledger.store.kinds import subject_of
from xledger.projections.read import signals
from xledger.projections.read.local_state import FOLDERS, PATHS, files
from xledger.projections.tables import SNAPSHOT_KINDS

_NEVER_ADOPTED = ("attempt", "cohort")
"""The shape of Directive's own files for these is not published."""
_SHARED = ("grant", "uat", "escalation", *_NEVER_ADOPTED)


def adopt(work: Changes) -> None:
    """Record the files that Directive left. This happens only in a new checkout, so writing a file grants nothing."""
    project = work.project
    is_first = not log.last_stream_under(work.db, f"generation/{project.instance}")
    if not snapshots.latest_stream(project, "generation"):
        for kind in SNAPSHOT_KINDS:
            for path in _paths(work, kind) if is_first or kind not in _SHARED else ():
                _adopt(work, kind, path)
    for path in filter(work.checkout.stat, signals.LOGS):
        local_events.adopt_lines(work, path)
        if work.is_vouched_for(path) and jsonl_logs.joined(
            lines := local_events.lines_of(work, path)
        ) == work.checkout.read(path):
            jsonl_logs.write(work, path, lines)


def stale(work: Changes) -> list[FileState]:
    """The files that do not show the ledger's state. No rule reads them, so this is only a note."""
    differing = [
        path
        for path, content in _expected(work).items()
        if read_generated(work.checkout, path) != (content and plain(content))
    ]
    gone = [path for path in signals.LOGS if jsonl_logs.is_lost(work, path)]
    return [FileState(path, "", "stale") for path in differing + gone]


def rebuild(work: Changes) -> None:
    for path, content in _expected(work).items():
        work.generate(path, content)
    for path in signals.LOGS:
        local_events.adopt_lines(work, path)
        if lines := local_events.lines_of(work, path):
            jsonl_logs.write(work, path, lines)


def _expected(work: Changes) -> dict[str, bytes | None]:
    found: dict[str, bytes | None] = {}
    for kind in (*SNAPSHOT_KINDS, *_NEVER_ADOPTED):
        names = log.streams_under(work.db, f"{kind}/{work.project.instance if kind in _SHARED else work.project.site}")
        for name in names if kind in FOLDERS else names[-1:]:
            found |= files(work.project.stream(name))
    return found


def _paths(work: Changes, kind: str) -> Iterator[str]:
    names = work.checkout.names(FOLDERS[kind]) if kind in FOLDERS else []
    yield from (f"{FOLDERS[kind]}/{name}" for name in sorted(names) if name.endswith(".json") and name.isprintable())
    if kind in PATHS and work.checkout.stat(PATHS[kind]):
        yield PATHS[kind]


def _adopt(work: Changes, kind: str, path: str) -> None:
    from xledger.ledger.formats import deft_files

    try:
        text = exact_json.decode(work.checkout.read(path, MAX_SCOPE_BYTES) or b"")
        state = deft_files.read(kind, text)
    except Unreadable as cause:
        work.notes.append(f"Skipped {path}: {cause}.")
        return
    shared = kind in _SHARED and snapshots.shared_stream(work.project, kind, state.get("id", "state"))
    stream = shared or local_events.next_stream(work, kind)
    adopted: Any = next(cls for cls in subject_of(stream).payloads.values() if issubclass(cls, FileAdopted))
    local_events.record(work, stream, [adopted(path, text, state)])
