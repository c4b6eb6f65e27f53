"""The worktrees that workers are given, and committing in them."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.locate import checkout_at, repository_above
from xledger.ledger.errors import BadUsage

_EVERYTHING = (":/",)
_UNFINISHED = "xledger is making this worktree"
"""The reason of a lock. If it is still there, whoever was checking the files out was killed."""


def project_in(checkout: Checkout, top: str) -> str:
    """Where the project is in another worktree, given that one's top folder."""
    assert checkout.repository
    return os.path.normpath(os.path.join(top, os.path.relpath(checkout.root, checkout.repository.top)))


def roots(checkout: Checkout) -> Iterator[str]:
    """The project's folder in every worktree. It is read from git's files, since starting git takes too long."""
    if not (repository := checkout.repository):
        yield checkout.root
        return
    tops, linked = {repository.top, os.path.dirname(repository.common)}, os.path.join(repository.common, "worktrees")
    for name in os.listdir(linked) if os.path.isdir(linked) else ():
        with suppress(OSError), open(os.path.join(linked, name, "gitdir"), "rb") as note:
            tops.add(os.path.dirname(os.path.join(linked, name, os.fsdecode(note.read()).strip())))
    yield from sorted({project_in(checkout, top) for top in tops})


def main_root(checkout: Checkout) -> str:
    """The project's folder in the repository's first worktree. A bare repository has none, and gives this one."""
    assert checkout.repository
    top, name = os.path.split(checkout.repository.common)
    return project_in(checkout, top) if name == ".git" else checkout.root


def existing(checkout: Checkout, top: str) -> Checkout | None:
    """The project in the worktree at `top`, unless that was never finished. Raises if something else is there."""
    if not os.path.lexists(top) or (os.path.isdir(top) and not os.listdir(top)):
        return None
    found = repository_above(top) if os.path.exists(os.path.join(top, ".git")) else None
    if not (found and checkout.repository and found.common == checkout.repository.common):
        raise BadUsage("in-the-way", f"{top} exists, and is no worktree of this repository.", "Move it away.")
    with suppress(OSError), open(os.path.join(found.directory, "locked"), "rb") as lock:
        if lock.read().strip() == _UNFINISHED.encode():
            return None
    return checkout_at(os.path.realpath(project_in(checkout, top)))


def ensure(checkout: Checkout, top: str, branch: str, start: str) -> Checkout:
    """The project in the worktree at `top`, which is made if need be. A new branch begins at the commit `start`."""
    if found := existing(checkout, top):
        return found
    if os.path.realpath(top) in map(os.path.realpath, git.worktrees(checkout)):  # unfinished, or deleted by hand
        git.do(checkout, "worktree", "remove", "--force", "--force", top)
    is_new = git.commit(checkout, f"refs/heads/{branch}") is None
    what = ("--no-track", "-b", branch, top, start) if is_new else (top, branch)
    git.do(checkout, "worktree", "add", "--quiet", "--lock", "--reason", _UNFINISHED, *what)
    git.do(checkout, "worktree", "unlock", top)
    return checkout_at(os.path.realpath(project_in(checkout, top)))


def remove(checkout: Checkout, top: str, branch: str, commit: str) -> None:
    """The caller must make sure that nothing in the worktree is lost. The branch goes only if it is at the commit."""
    git.do(checkout, "worktree", "remove", "--force", top)
    git.do(checkout, "update-ref", "-d", f"refs/heads/{branch}", commit)


def uncommitted(checkout: Checkout, paths: Sequence[str] = _EVERYTHING) -> list[str]:
    """From the project's root, which may lie below the worktree's. A repository inside it ends in a slash."""
    prefix = git.line(checkout, "rev-parse", "--show-prefix") or "."
    entries = git.paths(checkout, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", *paths)
    return [posixpath.relpath(each[3:], prefix) + "/" * each.endswith("/") for each in entries]


def commit(
    checkout: Checkout, message: str, paths: Sequence[str] = _EVERYTHING, left_out: Sequence[str] = ()
) -> str | None:
    """Commit all that has changed under the paths, and nothing else that is staged. None if nothing has."""
    changed = uncommitted(checkout, paths)
    left_out = [each for each in changed if each in left_out or each.endswith("/")]
    if len(left_out) == len(changed):
        return None
    wanted = [*paths, *(f":(exclude,literal){each}" for each in left_out)]
    git.do(checkout, "add", "--all", "--", *wanted)
    git.do(checkout, "commit", "--quiet", "--message", message, "--", *wanted)
    return git.head(checkout)


def switch(checkout: Checkout, branch: str) -> None:
    """A new branch begins at HEAD."""
    is_new = git.commit(checkout, f"refs/heads/{branch}") is None
    git.do(checkout, "switch", "--quiet", *(["--create"] if is_new else []), branch)


def fast_forward(checkout: Checkout, commit: str) -> None:
    git.do(checkout, "merge", "--quiet", "--ff-only", commit)
