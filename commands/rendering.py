"""Rendering project-wide files from a checkout's events."""

from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import Connection

from commands import drift
from commands.briefs import Briefs
from commands.checkout import read_generated
from commands.survey import UNRECORDED, FileState
from commands.work import Work
from ledger.errors import Refusal, command
from ledger.formats.places import DOCUMENTS, FOLDERS
from ledger.kinds import is_carried
from projections import tables
from projections.pages import PAGES

_OPEN_FOLDERS = ("proposed", "pending", "active")


def take_in_open_work(briefs: Briefs) -> list[FileState]:
    """Record edits to the briefs that a render shows in full. Returns the files that could not be recorded."""
    project, since = briefs.work.project, drift.started()
    folders = [each for each in FOLDERS if each in _OPEN_FOLDERS or drift.disturbed(project, [each])]
    names = drift.suspects(project, folders)
    found = drift.states(briefs, names)
    # What is unrecorded stays unmarked, since this work may never be committed.
    drift.mark_checked(project, folders, since, found)
    for name in names:
        briefs.take_in(name)
    left = [state for state in found if state.state not in (*UNRECORDED, "behind")]
    drift.warn_of(project, left)
    return left


@contextmanager
def checkout_tables(briefs: Briefs) -> Iterator[Connection]:
    """The read tables as this checkout's events make them, the work's own included."""
    changed = (stream.name for stream in briefs.work.changed_streams() if is_carried(stream.name))
    names = {*changed, *briefs.lagging(bool)}.difference(DOCUMENTS)
    with tables.viewing(briefs.work.db, [briefs.here(name) for name in names]):
        yield briefs.work.db


def content_of(briefs: Briefs, path: str) -> bytes:
    with checkout_tables(briefs) as db:
        return PAGES[path].render(db)


def generate(briefs: Briefs, path: str, *, check: bool = False) -> bool:
    """Returns whether the page was out of date. A `check` refuses that, and writes nothing."""
    content, present = content_of(briefs, path), read_generated(briefs.work.checkout, path)
    if check and present != content:
        message = f"{path} is {'missing' if present is None else 'out of date'}."
        raise Refusal("page-stale", message, command(PAGES[path].verb))
    briefs.work.generate(path, content)
    return present != content


def in_use(work: Work) -> list[str]:
    """The pages that the project uses: each is there, or the ledger wrote one that is gone."""
    present = {path: read_generated(work.checkout, path) for path in PAGES}
    return [
        path
        for path, content in present.items()
        if (work.project.recall(f"wrote:{path}") if content is None else PAGES[path].mark in content[:1000])
    ]
