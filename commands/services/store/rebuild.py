"""Making a project's files again from its events, in place or in another folder."""

import os
from collections.abc import Iterator
from contextlib import suppress

from xledger.commands.adapters.checkout import Checkout, plain, read_generated
from xledger.commands.services import render
from xledger.commands.services.triage import decision_log
from xledger.commands.work.local import deft_files
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.tracked import folders, git_conflicts, scan
from xledger.commands.work.tracked.briefs import Briefs
from xledger.commands.work.tracked.compare import FileState, all_places
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.paths import FOLDERS
from xledger.ledger.kinds import is_brief, is_text_file
from xledger.ledger.policy.settings import CHANGE_LOG
from xledger.projections import tables


def rebuild(briefs: Briefs, *, force: bool, latest: bool) -> list[FileState]:
    """Returns the files that are still unreadable or refused."""
    work, since = briefs.work, scan.started()
    left = [FileState(path, "", "refused", cause) for path, cause in work.project.refused.items()]
    left = [state for state in left if state.path not in work.project.waiting.values()]
    conflicted = git_conflicts.streams(work.checkout)
    git_conflicts.mend_log(work, CHANGE_LOG)
    for name in sorted({*scan.full_scan(briefs.work), *conflicted}):
        git_conflicts.mend(briefs, name, unmerged=name in conflicted)
        if force:
            briefs.set_aside(name)
        left += briefs.restore(name, latest=latest)
    for name in briefs.work.text_files.names():
        left += briefs.work.text_files.restore(name, latest=latest, force=force)
    decision_log.rebuild(work)
    for path, content in checkout_events.altered(work.project):
        if b',"data":null}\n' in content:  # keeping what stands there would keep the secret
            work.write(path, content, work.checkout.read(path))
        else:
            work.generate(path, content)
    folders.make_folders(work, folders.layout(work.project))
    deft_files.rebuild(work)
    # Last, so that they show the links and edits that the steps before them record.
    work.regenerate["pages"] = lambda: _render(briefs)
    work.after_commit.append(lambda: scan.mark_checked(work.project, FOLDERS, since, left))
    return left


def _render(briefs: Briefs) -> None:
    for path in render.in_use(briefs.work):
        try:
            render.generate(briefs.work, path)
        except Refusal as refusal:
            briefs.work.notes.append(f"{path} was not rendered. {refusal.message}")


def export(briefs: Briefs, out: str, *, latest: bool, as_of: str | None) -> int:
    """Write the tree under `out`, overwriting nothing. Returns the number of files."""
    root = os.path.realpath(out)
    target, count = Checkout(root, briefs.work.checkout.database, root, None), 0
    others = {place.path for place in all_places(target)}
    for path, content in _tree(briefs, as_of, latest=latest):
        others.discard(path)
        if os.path.lexists(target.full(path)) and read_generated(target, path) != plain(content):
            others.add(path)
    if others:
        message = f"{target.full(min(others))} exists, and is not what the events make."
        raise Refusal("in-the-way", message, "Give --out an empty folder.")
    for path, content in _tree(briefs, as_of, latest=latest):
        target.write(path, content)
        count += 1
    return count


def _tree(briefs: Briefs, as_of: str | None, *, latest: bool) -> Iterator[tuple[str, bytes]]:
    """The past is the whole ledger's, and holds only what the events do: no `.gitkeep`."""
    work, lagging = briefs.work, set(() if latest or as_of else briefs.work.lagging(bool))
    for stream in tables.replay(work.db, lambda name: is_brief(name) or is_text_file(name)):
        state = (briefs.work.in_checkout(stream.name) if stream.name in lagging else stream.as_of(as_of)).state
        if state and is_text_file(stream.name):
            yield state.path, state.text.encode()
        elif state:
            yield state.place.path, state.brief.text.encode()
    yield from ((path, b"") for path in (() if as_of else folders.keepers(folders.layout(work.project))))
    for path in render.in_use(work):
        with suppress(Refusal):  # its source was not there yet
            yield path, render.content_of(briefs.work, path, latest=latest, as_of=as_of)


def record_other_edits(work: UnitOfWork) -> list[FileState]:
    """Record what people did to the tracked files that are not briefs. Returns those that cannot be recorded."""
    left = [state for state in scan.of_text_files(work) if state.state in ("missing", "unreadable", "waiting")]
    for name in work.text_files.names():
        work.text_files.record_edits(name)
    decision_log.adopt(work)
    return left
