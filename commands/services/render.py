"""Rendering project-wide files from a checkout's events."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import Connection

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import plain, read_generated
from xledger.commands.work.changes import Changes
from xledger.commands.work.policy import roadmap_folder
from xledger.commands.work.tracked import scan
from xledger.commands.work.tracked.compare import UNRECORDED, FileState
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.paths import DOCUMENTS, FOLDERS
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.kinds import travels_in_git
from xledger.projections import tables
from xledger.projections.pages.catalog import Page, Source, pages

_OPEN_FOLDERS = ("proposed", "pending", "active")


def record_edits_to_open_work(work: UnitOfWork) -> list[FileState]:
    """Record edits to the briefs that a render shows in full. Returns the files that could not be recorded."""
    project, since = work.project, scan.started()
    folders = [each for each in FOLDERS if each in _OPEN_FOLDERS or scan.disturbed(project, [each])]
    names = scan.recently_changed(project, folders)
    found = scan.states(work, names)
    # What is unrecorded stays unmarked, since this work may never be committed.
    scan.mark_checked(project, folders, since, found)
    for name in names:
        work.briefs.record_edits(name)
    left = [state for state in found if state.state not in (*UNRECORDED, "behind")]
    scan.warn_of(project, left)
    return left


@contextmanager
def checkout_tables(work: UnitOfWork) -> Iterator[Connection]:
    """The read tables as this checkout's events make them, the work's own included."""
    changed = (stream.name for stream in work.changed_streams() if travels_in_git(stream.name))
    names = {*changed, *work.lagging(bool)}.difference(DOCUMENTS)
    with tables.viewing(work.db, [work.in_checkout(name) for name in names]):
        yield work.db


def content_of(
    work: UnitOfWork, path: str, flags: str | None = None, *, latest: bool = False, as_of: str | None = None
) -> bytes:
    """Without `flags`, a page is rendered as it last was."""

    def brief(name: str) -> Brief | None:
        scope = (work.stream(name).as_of(as_of) if latest or as_of else work.in_checkout(name)).state
        return scope.brief if scope else None

    if flags is None:
        shown = re.search(rb"<!-- Regenerate with: task \S+ (.*)-->", read_generated(work.checkout, path) or b"")
        flags = shown[1].decode(errors="replace") if shown else work.project.cache.get(f"flags:{path}") or ""
    with tables.as_of(work.db, as_of) if latest or as_of else checkout_tables(work):
        return _pages(work)[path].render(Source(work.db, brief, flags, roadmap_folder(work.project)))


def generate(work: UnitOfWork, path: str, flags: str | None = None, *, check: bool = False) -> bool:
    """Returns whether the page was out of date. A `check` refuses that, and writes nothing."""
    content = content_of(work, path, flags)
    if flags is not None:
        work.cache_updates[f"flags:{path}"] = flags or None
    return write(work, path, content, check=check)


def write(work: Changes, name: str, content: bytes, *, check: bool, elsewhere: str | None = None) -> bool:
    page, path = _pages(work)[name], elsewhere or name
    present = read_generated(work.checkout, path)
    if check and present != content:
        message = f"{path} is {'missing' if present is None else 'out of date'}."
        raise Refusal("page-stale", message, command(page.verb, *filter(None, [elsewhere])))
    if not check:
        if present and page.shared and page.mark not in present[:1000]:
            raise Refusal("in-the-way", f"{path} is someone's own file.", "Move it away, or keep to it instead.")
        work.generate(path, content, lambda: _came_with_git(work, page, path, present or b""))
    return present != content


def _came_with_git(work: Changes, page: Page, path: str, present: bytes) -> bool:
    committed = git.ask(work.checkout, "cat-file", "blob", f"HEAD:./{path}") or b""
    return page.mark in present[:1000] and plain(committed) == present


def in_use(work: Changes) -> list[str]:
    """The pages that the project uses: each is there, or the ledger wrote one that is gone."""
    present = {path: read_generated(work.checkout, path) for path in _pages(work)}
    return [
        path
        for path, content in present.items()
        if (work.project.cache.get(f"wrote:{path}") if content is None else _pages(work)[path].mark in content[:1000])
    ]


def _pages(work: Changes) -> dict[str, Page]:
    return pages(roadmap_folder(work.project))
