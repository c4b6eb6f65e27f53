"""Rendering project-wide files from a checkout's events."""

from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import Connection

from commands import drift
from commands.briefs import Briefs
from commands.checkout import Checkout, plain
from commands.survey import UNRECORDED, FileState
from commands.work import Work
from ledger.formats.exact_json import Unreadable
from ledger.formats.places import DOCUMENTS, FOLDERS
from ledger.kinds import kind_of
from projections import roadmap, tables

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
    changed = (stream.name for stream in briefs.work.changed_streams() if kind_of(stream.name) == "scope")
    names = {*changed, *briefs.lagging()}.difference(DOCUMENTS)
    with tables.viewing(briefs.work.db, [briefs.here(name) for name in names]):
        yield briefs.work.db


def roadmap_of(briefs: Briefs) -> bytes:
    with checkout_tables(briefs) as db:
        return roadmap.render(db).encode()


def read_generated(checkout: Checkout, path: str) -> bytes | None:
    """A generated file without what git and editors change on their own."""
    try:
        content = checkout.read(path)
    except Unreadable:
        return b""
    return content and plain(content)


def has_roadmap(work: Work) -> bool:
    """Whether the project uses a rendered roadmap: there is one, or the ledger wrote one that is gone."""
    present = read_generated(work.checkout, roadmap.PATH)
    if present is None:
        return bool(work.project.recall(f"wrote:{roadmap.PATH}"))
    return roadmap.BANNER.partition(" by ")[0].encode() in present[:1000]
