"""Reconstructing events from the mainline history of the lifecycle folders."""

import os
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import NamedTuple

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.cli import output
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

_PLAIN_FILES = ("100644", "100755")


class _Commit(NamedTuple):
    author: Author
    changes: dict[Place, str | None]
    """The blob now at each place."""


def reconstruct(work: Changes) -> None:
    checkout = work.checkout
    if checkout.repository is None or not git.commit(checkout, "HEAD"):
        raise BadUsage("no-history", "There are no commits to read.", "Run xledger init without --from-git.")
    if os.path.exists(os.path.join(checkout.repository.common, "shallow")):
        work.notes.append(
            "This clone is shallow, so history starts at its oldest commit. For all: git fetch --unshallow"
        )
    trees, tips, broken = defaultdict[str, dict[Place, str | None]](dict), dict[str, Heads](), list[str]()
    with _blobs(checkout) as read:
        for author, changes in output.progress(list(_commits(checkout)), "Reading history"):
            for place, blob in changes.items():
                trees[place.stream][place] = blob
            for name in sorted({place.stream for place in changes}):
                files = {place: blob for place, blob in trees[name].items() if blob}
                copies = []
                for place, blob in files.items():
                    try:
                        copies.append(Copy(place, Brief.parse(exact_json.decode(read(blob)))))
                    except Unreadable as cause:
                        broken.append(f"{place.path} at {author.command[:12]}: {cause}")
                parents = tips.get(name, ())
                if (copies or not files) and (
                    payload := reconstruction.step(work.stream(name), parents, copies, author.at)
                ):
                    tips[name] = (work.add(name, payload, author, parents).id,)
    if broken:
        more = f" Likewise {len(broken) - 1} more." * (len(broken) > 1)
        work.notes.append(f"Passed over a version that is not a brief: {broken[0]}.{more}")


def _commits(checkout: Checkout) -> Iterator[_Commit]:
    """One run of git lists them all. The flags shut out the user's own settings, so every clone reads the same."""
    fields = iter(
        git.paths(
            checkout,
            *(
                "log",
                "--first-parent",
                "-m",
                "--reverse",
                "--root",
                "--raw",
                "--no-abbrev",
                "--no-renames",
                "--relative",
            ),
            *("--no-show-signature", "--no-color", "--encoding=UTF-8", "-z", "--format=%H %ct %an", "HEAD", "--"),
            *(f"{top}/{folder}" for top in LAYOUTS for folder in FOLDERS),
            *event_files.SETTINGS,
        )
    )
    commit = None
    for field in map(str.strip, fields):
        if not field.startswith(":"):
            yield from [commit] if commit else []
            name, seconds, actor = f"{field} ".split(" ", 2)
            commit = _Commit(
                Author(exact(EPOCH + timedelta(seconds=int(seconds))), encodable(actor.strip()), None, name), {}
            )
        elif (path := next(fields)) in event_files.SETTINGS:
            return  # from this commit on, the event files tell it better
        elif (place := place_at(path)) and commit:
            _, mode, _, blob, _ = field.split()
            commit.changes[place] = blob if mode in _PLAIN_FILES else None
    yield from [commit] if commit else []


@contextmanager
def _blobs(checkout: Checkout) -> Iterator[Callable[[str], bytes]]:
    pipe = subprocess.PIPE
    with subprocess.Popen(["git", "cat-file", "--batch"], cwd=checkout.root, stdin=pipe, stdout=pipe) as process:

        def read(blob: str) -> bytes:
            assert process.stdin and process.stdout
            process.stdin.write(f"{blob}\n".encode())
            process.stdin.flush()
            header = process.stdout.readline().split()
            if len(header) != 3:
                raise BadUsage("git-failed", f"Git cannot read the object {blob}.", "Run git fsck, or clone again.")
            content = process.stdout.read(int(header[2]) + 1)[:-1]
            if len(content) > MAX_SCOPE_BYTES:
                raise Unreadable(f"it is over the limit of {MAX_SCOPE_BYTES >> 20} MiB")
            return content

        yield read
