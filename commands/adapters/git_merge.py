"""Asking git about a merge, rebase, cherry-pick or revert: what its sides were, and what was done after it."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import Checkout

THEIRS = ":3"
"""The stage of the index that holds the other side of a conflict. It can stand where a commit does."""
SHARED = ":1"
"""Likewise the stage that holds the version that both sides started from."""
OURS = ":2"
"""And the stage that holds our side."""
RESULT = "AUTO_MERGE"
"""The files as git left them when it stopped at a conflict. Versions before 2.32 do not keep this."""


def unmerged_paths(checkout: Checkout) -> list[str]:
    if checkout.repository is None:
        return []
    listing = git.ask(checkout, "diff", "--name-only", "--relative", "--diff-filter=U", "-z")
    return os.fsdecode(listing or b"").split("\0")[:-1]


def their_commit(checkout: Checkout) -> str | None:
    """The commit that git is merging into HEAD. None for a stash or a revert, of which only the index tells."""
    heads = (git.commit(checkout, name) for name in ("MERGE_HEAD", "CHERRY_PICK_HEAD"))
    if found := next(filter(None, heads), None):
        return found
    directory = checkout.repository.directory if checkout.repository else ""
    if any(os.path.isdir(os.path.join(directory, f"rebase-{kind}")) for kind in ("merge", "apply")):
        return git.commit(checkout, "REBASE_HEAD")  # which git leaves behind when the rebase is over
    with suppress(OSError), open(os.path.join(directory, "SQUASH_MSG"), "rb") as message:
        newest = re.search(rb"^commit (\w+)", message.read(), re.MULTILINE)
        return newest[1].decode() if newest else None
    return None


def files_at(checkout: Checkout, side: str, paths: list[str]) -> Iterator[tuple[str, bytes]]:
    """Those of the paths that the side has, each with its content."""
    for path, blob in zip(paths, git.objects(checkout, [(side, path) for path in paths]), strict=True):
        if blob:
            yield path, git.ask(checkout, "cat-file", "blob", blob) or b""


def is_changed_by_hand(checkout: Checkout, path: str) -> bool:
    """Whether the working tree differs from the merged file in the index, and not because a stash was applied."""
    pathspec = f":(literal){path}"
    changes = git.line(checkout, "diff", "--name-status", "--no-renames", "--", pathspec)
    return bool(changes and changes.startswith("M")) and not is_as_git_left_it(checkout, path)


def is_as_git_left_it(checkout: Checkout, path: str) -> bool:
    return git.ask(checkout, "diff", "--quiet", RESULT, "--", f":(literal){path}") is not None


def last_change(checkout: Checkout, path: str, commit: str | None) -> str | None:
    """The commit that made the file's present content. Given no `commit`, that is the working tree's."""
    return None if commit is None and _is_uncommitted(checkout, path) else _last_commit(checkout, path, commit)


def before_last_change(checkout: Checkout, path: str, commit: str | None) -> str | None:
    """The commit that the file's present content was made from. None if a merge commit made it.

    Given no `commit`, the present content is the working tree's.
    """
    if commit is None and _is_uncommitted(checkout, path):
        return "HEAD"
    last = _last_commit(checkout, path, commit)
    parents = (last and git.line(checkout, "rev-parse", f"{last}^@")) or ""
    return parents if len(parents.split()) == 1 else None


def before_adding(checkout: Checkout, paths: Sequence[str]) -> str | None:
    """The parent of the first commit that added one of the files."""
    search = ("log", "--format=%H", "--diff-filter=A", "--no-renames")
    adding = git.line(checkout, *search, "HEAD", "--", *paths) if paths else None
    return f"{adding.split()[-1]}^" if adding else None


def has_had(checkout: Checkout, commit: str, text: str, paths: Sequence[str]) -> bool:
    """Whether the text was at one of the paths, in the commit or its history."""
    blob = git.ask(checkout, "hash-object", "--stdin", stdin=text.replace("\r\n", "\n").encode())
    if not blob:
        return False
    search = ("log", "--format=%H", "--no-patch", "--full-history", f"--find-object={blob.decode().strip()}")
    return git.line(checkout, *search, commit, "--", *(f":(literal){path}" for path in paths)) is not None


def _is_uncommitted(checkout: Checkout, path: str) -> bool:
    return bool(git.line(checkout, "status", "--porcelain", "--no-renames", "--", f":(literal){path}"))


def _last_commit(checkout: Checkout, path: str, commit: str | None) -> str | None:
    return git.line(checkout, "rev-list", "--max-count=1", commit or "HEAD", "--", f":(literal){path}")
