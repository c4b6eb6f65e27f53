"""Rendering the generated pages, such as ROADMAP.md, from the events that a checkout has."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import Connection

from xledger.commands.adapters import git_file_text
from xledger.commands.adapters.checkout import plain, read_generated
from xledger.commands.work import scan
from xledger.commands.work.changes import Changes
from xledger.commands.work.file_state import UNRECORDED, FileState
from xledger.commands.work.policy import roadmap_folder
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.paths import DOCUMENTS, FOLDERS
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.kinds import travels_in_git
from xledger.projections import tables
from xledger.projections.pages.catalog import Page, Source, pages

OPEN_FOLDERS = ("proposed", "pending", "active")


class Rendered(NamedTuple):
    """The result of a service that writes one page."""

    path: str
    changed: bool


def record_edits_to_open_work(work: UnitOfWork) -> list[FileState]:
    """Record edits to the briefs that a page shows in full. Returns the files that could not be recorded.

    The folders of ended work are looked at only if someone has added, removed or replaced a file there.
    """
    project, since = work.project, scan.started()
    folders = [each for each in FOLDERS if each in OPEN_FOLDERS or scan.disturbed(project, [each])]
    names = scan.recently_changed(project, folders)
    found = scan.states(work, names)
    # A folder with an edit in it is not marked as checked, because this unit of work may never be committed.
    scan.mark_checked(project, folders, since, found)
    for name in names:
        work.briefs.record_edits(name)
    left = [state for state in found if state.state not in (*UNRECORDED, "behind")]
    scan.warn_of(project, left)
    return left


@contextmanager
def checkout_tables(work: UnitOfWork) -> Iterator[Connection]:
    """The read tables as they would be with only this checkout's events, and those of this unit of work."""
    changed = (stream.name for stream in work.changed_streams() if travels_in_git(stream.name))
    names = {*changed, *work.lagging(lambda name: True)}.difference(DOCUMENTS)
    with tables.viewing(work.db, [work.in_checkout(name) for name in names]):
        yield work.db


def content_of(
    work: UnitOfWork, path: str, flags: str | None = None, *, latest: bool = False, as_of: str | None = None
) -> bytes:
    """Render a page without writing it. If no `flags` are given, those of its last render are used.

    It shows this checkout's events. With `latest` it shows the whole ledger's, and with `as_of` those up to then.
    """
    whole_ledger = latest or bool(as_of)

    def brief(name: str) -> Brief | None:
        stream = work.stream(name).as_of(as_of) if whole_ledger else work.in_checkout(name)
        return stream.state.brief if stream.state else None

    if flags is None:
        flags = _last_flags(work, path)
    with tables.as_of(work.db, as_of, work.project.shelved) if whole_ledger else checkout_tables(work):
        return _pages(work)[path].render(Source(work.db, brief, flags, roadmap_folder(work.project)))


def generate(work: UnitOfWork, path: str, flags: str | None = None, *, check: bool = False) -> bool:
    """Render a page and `write` it."""
    content = content_of(work, path, flags)
    if flags is not None:
        work.cache_updates[f"flags:{path}"] = flags or None
    return write(work, path, content, check=check)


def write(work: Changes, name: str, content: bytes, *, check: bool, elsewhere: str | None = None) -> bool:
    """Write the page `name` to its usual path, or `elsewhere`. Returns whether the file was out of date.

    With `check`, nothing is written, and a file that is out of date is refused.
    """
    page, path = _pages(work)[name], elsewhere or name
    present = read_generated(work.checkout, path)
    if check:
        if present != content:
            message = f"{path} is {'missing' if present is None else 'out of date'}."
            raise Refusal("page-stale", message, command(page.verb, elsewhere) if elsewhere else command(page.verb))
        return False
    if present and page.may_be_handwritten and not page.is_generated(present):
        raise Refusal("in-the-way", f"{path} is someone's own file.", "Move it away, or keep to it instead.")
    work.generate(path, content, lambda: _came_with_git(work, page, path, present or b""))
    return present != content


def in_use(work: Changes) -> list[str]:
    """The pages that the project uses: those that are there, and those that the ledger wrote and that have gone."""
    return [path for path, page in _pages(work).items() if _is_in_use(work, page, path)]


def _is_in_use(work: Changes, page: Page, path: str) -> bool:
    present = read_generated(work.checkout, path)
    if present is None:
        return bool(work.project.cache.get(f"wrote:{path}"))
    return page.is_generated(present)


def _last_flags(work: Changes, path: str) -> str:
    """They are in the page's banner. If the page has gone, the cache may still have them."""
    banner = re.search(rb"<!-- Regenerate with: task \S+ (.*)-->", read_generated(work.checkout, path) or b"")
    if banner:
        return banner[1].decode(errors="replace")
    return work.project.cache.get(f"flags:{path}") or ""


def _came_with_git(work: Changes, page: Page, path: str, present: bytes) -> bool:
    """Whether the file is a committed render, as from another clone. Replacing one needs no warning."""
    return page.is_generated(present) and plain(git_file_text.at_head(work.checkout, path) or b"") == present


def _pages(work: Changes) -> dict[str, Page]:
    return pages(roadmap_folder(work.project))
