"""Reconstructing events from the mainline history of the lifecycle folders."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import Protocol, TypeVar

from xledger.commands.adapters import git, git_mainline
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.git_mainline import Commit, ReadBlob
from xledger.commands.work.changes import Changes
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Unreadable, encodable
from xledger.ledger.formats.paths import FOLDERS, LAYOUTS, Place, place_at
from xledger.ledger.formats.xbrief import MAX_SCOPE_BYTES, Brief
from xledger.ledger.scope import reconstruction
from xledger.ledger.scope.file_state import Copy
from xledger.ledger.store import event_files
from xledger.ledger.store.event import Author, Heads
from xledger.ledger.times import EPOCH, exact

T = TypeVar("T")


class Progress(Protocol):
    """Given the steps of a long job, it gives them back one by one, and can show how far the job has got."""

    def __call__(self, steps: Sequence[T], label: str) -> Iterable[T]: ...


def reconstruct(work: Changes, progress: Progress | None = None) -> None:
    """Record an event for each arrival, move, edit and removal of a scope in git's history."""
    checkout = work.checkout
    if checkout.repository is None or not git.commit(checkout, "HEAD"):
        raise BadUsage("no-history", "There are no commits to read.", "Run xledger init without --from-git.")
    if git.is_shallow(checkout):
        work.notes.append(
            "This clone is shallow, so history starts at its oldest commit. For all: git fetch --unshallow"
        )
    commits = list(_commits_before_event_files(checkout))
    with git_mainline.blob_reader(checkout) as read_blob:
        history = _History(work, read_blob)
        for commit in progress(commits, "Reading history") if progress else commits:
            history.record(commit)
    if unreadable := history.unreadable:
        more = f" Likewise {len(unreadable) - 1} more." if len(unreadable) > 1 else ""
        work.notes.append(f"Passed over a version that is not a brief: {unreadable[0]}.{more}")


def _commits_before_event_files(checkout: Checkout) -> Iterator[Commit]:
    """Once a project has event files, they say more about what happened than its commits do."""
    folders = [f"{top}/{folder}" for top in LAYOUTS for folder in FOLDERS]
    for commit in git_mainline.commits(checkout, [*folders, *event_files.SETTINGS]):
        if any(path in event_files.SETTINGS for path in commit.blobs):
            return
        yield commit


class _History:
    """Follows each scope's files from commit to commit."""

    def __init__(self, work: Changes, read_blob: ReadBlob) -> None:
        self.unreadable: list[str] = []
        """Each version that is not a brief, with the cause."""
        self._work = work
        self._read_blob = read_blob
        self._blobs = defaultdict[str, dict[Place, str | None]](dict)
        """For each scope, the blob at each place where it has had a file. None where the file is gone."""
        self._heads: dict[str, Heads] = {}
        """For each scope, the last event that was reconstructed."""

    def record(self, commit: Commit) -> None:
        author = Author(exact(EPOCH + timedelta(seconds=commit.seconds)), encodable(commit.author), None, commit.id)
        changed = set[str]()
        for path, blob in commit.blobs.items():
            if place := place_at(path):
                self._blobs[place.stream][place] = blob
                changed.add(place.stream)
        for name in sorted(changed):
            self._record_scope(name, author)

    def _record_scope(self, name: str, author: Author) -> None:
        files = {place: blob for place, blob in self._blobs[name].items() if blob}
        copies = []
        for place, blob in files.items():
            try:
                copies.append(Copy(place, self._brief_in(blob)))
            except Unreadable as cause:
                self.unreadable.append(f"{place.path} at {author.command[:12]}: {cause}")
        if files and not copies:
            return  # a scope that cannot be read has not been removed
        parents = self._heads.get(name, ())
        if payload := reconstruction.step(self._work.stream(name), parents, copies, author.at):
            self._heads[name] = (self._work.add(name, payload, author, parents).id,)

    def _brief_in(self, blob: str) -> Brief:
        content = self._read_blob(blob)
        if len(content) > MAX_SCOPE_BYTES:
            raise Unreadable(f"it is over the limit of {MAX_SCOPE_BYTES >> 20} MiB")
        return Brief.parse(exact_json.decode(content))
