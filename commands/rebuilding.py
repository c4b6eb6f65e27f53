"""Making a project's files again from its events, in place or in another folder."""

import os
from collections.abc import Iterator

from commands import drift, local_files, rendering, scaffold
from commands.briefs import Briefs
from commands.checkout import Checkout, plain
from commands.survey import FileState
from commands.work import Work
from ledger.errors import Refusal
from ledger.formats.places import FOLDERS
from ledger.kinds import kind_of
from projections import roadmap, tables


def rebuild(briefs: Briefs, *, force: bool) -> list[FileState]:
    """Returns the unreadable files that are still there."""
    work, since = briefs.work, drift.started()
    left = []
    for name in drift.everywhere(work.project):
        if force:
            briefs.set_aside(name)
        left += briefs.restore(name)
    scaffold.make_folders(work, scaffold.layout(work.project))
    local_files.rebuild(work)
    if rendering.has_roadmap(work):
        # Last, so that it shows the links and edits that the steps before it record.
        work.before_commit.append(lambda: work.generate(roadmap.PATH, rendering.roadmap_of(work)))
    work.after_commit.append(lambda: drift.mark_checked(work.project, FOLDERS, since, left))
    return left


def export(work: Work, out: str) -> int:
    """Write the tree under `out`, overwriting nothing. Returns the number of files."""
    root = os.path.realpath(out)
    target = Checkout(root, work.checkout.database, root, None)
    count = 0
    for path, content in _tree(work):
        if os.path.lexists(target.full(path)) and rendering.read_generated(target, path) != plain(content):
            raise Refusal("in-the-way", f"{target.full(path)} exists, and differs.", "Give --out an empty folder.")
    for path, content in _tree(work):
        target.write(path, content)
        count += 1
    return count


def _tree(work: Work) -> Iterator[tuple[str, bytes]]:
    for stream in tables.replay(work.db):
        if kind_of(stream.name) in ("scope", "document") and (scope := stream.state):
            yield scope.place.path, scope.brief.text.encode()
    yield from ((path, b"") for path in scaffold.keepers(scaffold.layout(work.project)))
    if rendering.has_roadmap(work):
        yield roadmap.PATH, rendering.roadmap_of(work)
