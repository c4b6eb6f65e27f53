"""Reading the mainline of git's history: its commits, and the files that each one changed."""

import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from xledger.commands.adapters import git, git_process
from xledger.commands.adapters.checkout import Checkout
from xledger.ledger.errors import BadUsage
from xledger.ledger.named_tuple import NamedTuple

_LOG = (
    *("log", "--first-parent", "-m", "--reverse", "--root", "--raw", "--no-abbrev", "--no-renames", "--relative"),
    *("-z", "--format=%H %ct %an"),
)
_PLAIN_FILE_MODES = ("100644", "100755")

ReadBlob = Callable[[str], bytes]
"""Gives the content of the blob with this id."""


class Commit(NamedTuple):
    id: str
    seconds: int
    """When it was committed, in seconds since 1970."""
    author: str
    blobs: dict[str, str | None]
    """The id of the new blob at each path that changed. None if the path no longer holds a plain file."""


def commits(
    checkout: Checkout, paths: Iterable[str], tip: str = "HEAD", *, only_added: bool = False
) -> Iterator[Commit]:
    """The first-parent commits of the tip that changed these paths, oldest first. One run of git lists them all."""
    fields = map(str.strip, git.paths(checkout, *_LOG, *["--diff-filter=A"] * only_added, tip, "--", *paths))
    commit = None
    for field in fields:
        if field.startswith(":"):  # a change, whose path is the next field
            _, mode, _, blob, _ = field.split()
            assert commit is not None
            commit.blobs[next(fields)] = blob if mode in _PLAIN_FILE_MODES else None
            continue
        if commit:
            yield commit
        commit_id, seconds, author = f"{field} ".split(" ", 2)  # the author's name may be empty
        commit = Commit(commit_id, int(seconds), author.strip(), {})
    if commit:
        yield commit


@contextmanager
def blob_reader(checkout: Checkout) -> Iterator[ReadBlob]:
    """Read any number of blobs through one git process."""
    argv, pipe = git_process.argv(["cat-file", "--batch"]), subprocess.PIPE
    with subprocess.Popen(argv, cwd=checkout.root, env=git_process.variables(), stdin=pipe, stdout=pipe) as process:

        def read(blob: str) -> bytes:
            assert process.stdin and process.stdout
            process.stdin.write(f"{blob}\n".encode())
            process.stdin.flush()
            header = process.stdout.readline().split()
            if len(header) != 3:
                raise BadUsage("git-failed", f"Git cannot read the object {blob}.", "Run git fsck, or clone again.")
            return process.stdout.read(int(header[2]) + 1)[:-1]  # git adds a line end after the content

        yield read
