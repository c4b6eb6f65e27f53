"""Making a project's files again from its events, in place or in another folder."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout, plain, read_generated
from xledger.commands.services import render
from xledger.commands.services.service import service
from xledger.commands.services.store import file_states
from xledger.commands.services.triage import decision_log
from xledger.commands.work import scan
from xledger.commands.work.file_state import FileState
from xledger.commands.work.local import deft_files
from xledger.commands.work.open import read
from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.standing import bringing
from xledger.commands.work.tracked import folders, git_conflicts, git_made, misplaced
from xledger.commands.work.tracked.compare import all_places
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import FOLDERS, PROJECT_DEFINITION
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.policy.settings import CHANGE_LOG
from xledger.ledger.store import log
from xledger.ledger.store.kinds import is_brief, is_text_file
from xledger.projections import tables

_END_OF_A_REDACTED_LINE = b',"data":null}\n'


class Rebuilt(NamedTuple):
    written: list[str]
    removed: list[str]
    recorded: list[FileState]
    """The outside edits that were recorded first."""
    left: list[FileState]
    """The files that still cannot be used."""

    def as_json(self) -> Object:
        return {
            "written": self.written,
            "removed": self.removed,
            "recorded": file_states.as_json(self.recorded),
            "left": file_states.as_json(self.left),
        }


class TreeWritten(NamedTuple):
    out: str
    files: int

    def as_json(self) -> Object:
        return self._asdict()


@service
def rebuild(caller: Caller, *, force: bool = False, latest: bool = False) -> Rebuilt:
    """Replay the read tables, record outside edits, and write each file that differs from the ledger.

    `force` sets unreadable files aside. `latest` catches up with the whole ledger, not only this checkout's events.
    """
    with write(caller, "ledger:rebuild", repair=True, warn_of_edits=False) as work:
        if latest:
            _warn_of_unlanded_work(work)
        left = _restore_files(work, force=force, latest=latest)
        conflicted = scan.conflicted(work)
    for stream in conflicted:
        caller.warn(f"{stream.name} has conflicting changes. See: xledger ledger:conflicts")
    written = [each.path for each in work.writes.values() if each.content is not None]
    removed = [each.path for each in work.writes.values() if each.content is None]
    return Rebuilt(written, removed, work.outside_edits, left)


@service
def write_tree(caller: Caller, out: str, *, latest: bool = False, as_of: str | None = None) -> TreeWritten:
    """Write the project's files under the folder `out`. Nothing is recorded, and no file there is overwritten."""
    with read(caller, streams=True) as project:  # once it has begun to write, it cannot be run again
        scan.warn(project)
        work = UnitOfWork(project)
        root = os.path.realpath(out)
        target, count = Checkout(root, work.checkout.database, root, None), 0
        # The files are made twice, so that a large project never has to fit in memory.
        _require_nothing_in_the_way(target, _tree(work, as_of, latest=latest))
        for path, content in _tree(work, as_of, latest=latest):
            target.write(path, content)
            count += 1
    return TreeWritten(out, count)


def _warn_of_unlanded_work(work: UnitOfWork) -> None:
    lagging = work.lagging() if work.checkout.repository else []
    if name := next((each for each in lagging if bringing.lacks_unlanded(work.project, each)), None):
        work.notes.append(f"Copied work that has not landed, such as that on {name}. Keep it out of a pull request.")


def _restore_files(work: UnitOfWork, *, force: bool, latest: bool) -> list[FileState]:
    """Returns the files that still cannot be used."""
    since = scan.started()
    left = _refused_event_files(work.project)
    git_conflicts.mend_log(work, CHANGE_LOG)
    left += _restore_briefs(work, force=force, latest=latest)
    for name in work.text_files.names():
        left += work.text_files.restore(name, latest=latest, force=force)
    decision_log.rebuild(work)
    _restore_event_files(work)
    folders.make_folders(work, folders.layout(work.project))
    deft_files.rebuild(work)
    # Pages are rendered last, so that they show the links and edits that the other steps record.
    work.regenerate["pages"] = lambda: _render_pages(work)
    work.after_commit.append(lambda: scan.mark_checked(work.project, FOLDERS, since, left))
    return left


def _refused_event_files(project: Project) -> list[FileState]:
    """One that only waits for an ancestor is left out here, and is reported with its stream."""
    waiting = project.waiting.values()
    return [FileState(path, "", "refused", cause) for path, cause in project.refused.items() if path not in waiting]


def _restore_briefs(work: UnitOfWork, *, force: bool, latest: bool) -> list[FileState]:
    unmerged, left = git_conflicts.streams(work.checkout), []
    names = sorted({*scan.full_scan(work), *unmerged})
    for name in names:  # all are mended first, since recording one scope's edits can reach those of its other names
        git_conflicts.mend(work.briefs, name, unmerged=name in unmerged)
    if work.checkout.repository:
        misplaced.mend(work.briefs, names)
        for name in names:
            git_made.mend(work.briefs, name)
    for name in names:
        if force:
            work.briefs.set_aside(name)
        left += work.briefs.restore(name, latest=latest)
    return left


def _restore_event_files(work: UnitOfWork) -> None:
    for path, content in checkout_events.altered(work.project):
        if _END_OF_A_REDACTED_LINE in content:
            # `generate` would keep a copy of the altered file, and that may hold the redacted secret.
            work.write(path, content, work.checkout.read(path))
        else:
            work.generate(path, content)


def _render_pages(work: UnitOfWork) -> None:
    for path in render.in_use(work):
        try:
            render.generate(work, path)
        except Refusal as refusal:
            work.notes.append(f"{path} was not rendered. {refusal.message}")


def _require_nothing_in_the_way(target: Checkout, tree: Iterable[tuple[str, bytes]]) -> None:
    """Refuse a folder that has a brief which is not in the tree, or other content at one of the tree's paths."""
    in_the_way = {place.path for place in all_places(target)}
    for path, content in tree:
        in_the_way.discard(path)
        if os.path.lexists(target.full(path)) and read_generated(target, path) != plain(content):
            in_the_way.add(path)
    if in_the_way:
        message = f"{target.full(min(in_the_way))} exists, and is not what the events make."
        raise Refusal("in-the-way", message, "Give --out an empty folder.")


def _tree(work: UnitOfWork, as_of: str | None, *, latest: bool) -> Iterator[tuple[str, bytes]]:
    """Each file's path and content. A tree of the past is made from the whole ledger, not only this checkout's part."""
    lagging = set() if latest or as_of else set(work.lagging(bool))
    names = [name for name in log.streams(work.db) if is_brief(name) or is_text_file(name)]
    for stream in tables.replay(work.db, names, work.project.shelved):
        state = (work.in_checkout(stream.name) if stream.name in lagging else stream.as_of(as_of)).state
        if state is None and stream.name == PROJECT_DEFINITION and as_of:
            # An adopted one is dated by its last change, but the project cannot have been without it.
            state = stream.at((next(iter(stream)).id,))
        if state and is_text_file(stream.name):
            yield state.path, state.text.encode()
        elif state:
            yield state.place.path, state.brief.text.encode()
    if not as_of:  # the past holds only what events record, and no event records a `.gitkeep`
        yield from ((path, b"") for path in folders.keepers(folders.layout(work.project)))
    for path in render.in_use(work):
        with suppress(Refusal):  # the page's source did not exist yet
            yield path, render.content_of(work, path, latest=latest, as_of=as_of)
