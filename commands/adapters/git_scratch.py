"""Scratch worktrees, in which a command can be run on other code than the checkout's."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from xledger.commands.adapters import git, git_work
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.locate import checkout_at
from xledger.ledger.errors import BadUsage

_INSTALLED = ("node_modules", ".venv", "venv")
"""Tests need these folders, and git does not have them."""
# Nothing here is the user's own commit, so their hooks, their signing key and their name have no part in it.
_SETTINGS = [f"core.hooksPath={os.devnull}", "commit.gpgSign=false", "user.name=xledger", "user.email=xledger@invalid"]
_SETTINGS += (
    "rerere.enabled=false",
    "merge.verifySignatures=false",
    "core.sparseCheckout=false",
    "core.safecrlf=false",
)
_QUIETLY = [word for setting in _SETTINGS for word in ("-c", setting)]


@contextmanager
def worktree(checkout: Checkout, commit: str) -> Iterator[Checkout]:
    """The project as it is in the commit. The worktree is gone when the block ends."""
    inner = git.line(checkout, "rev-parse", "--show-prefix") or ""
    with tempfile.TemporaryDirectory(prefix="xledger-", ignore_cleanup_errors=True) as folder:
        top = os.path.join(os.path.realpath(folder), "scratch")
        if git.ask(checkout, *_QUIETLY, "worktree", "add", "--quiet", "--detach", top, commit) is None:
            message = f"git could not make a scratch worktree of {commit[:12]}."
            raise BadUsage("git-failed", message, "Commit something first, and fetch the whole history.")
        try:
            os.makedirs(root := os.path.normpath(os.path.join(top, inner)), exist_ok=True)
            yield checkout_at(root)
        finally:
            with suppress(BadUsage):
                git.do(checkout, "worktree", "remove", "--force", top)


def lay_over(source: Checkout, scratch: Checkout, paths: Iterable[str]) -> None:
    """Make these files the same in the scratch worktree as in the source. That deletes those that it lacks."""
    for path in sorted(paths, key=lambda each: os.path.lexists(source.full(each))):
        given, target = source.full(path), scratch.full(path)
        if not scratch.inside(os.path.realpath(os.path.dirname(target))) and os.path.dirname(path):
            continue  # a link in the commit leads out of the worktree
        with suppress(FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError):
            os.remove(target)
        if os.path.isfile(given) or os.path.islink(given):
            os.makedirs(os.path.dirname(target), exist_ok=True)
            shutil.copy2(given, target, follow_symlinks=False)


def link_installed(source: Checkout, scratch: Checkout, folders: Iterable[str]) -> None:
    for path in {os.path.join(folder, name) for folder in ("", *folders) for name in _INSTALLED}:
        if os.path.isdir(source.full(path)):
            with suppress(OSError):  # the commit has it, or this user may not make links
                os.symlink(source.full(path), scratch.full(path), target_is_directory=True)


def merge(source: Checkout, scratch: Checkout, commit: str) -> list[str] | None:
    """Give a worktree of HEAD the source's uncommitted changes, and merge the commit into it.

    Returns None if that worked, and else the files that are in conflict.
    """
    lay_over(source, scratch, {*git_work.tracked_changes(source, "HEAD"), *git_work.untracked_files(source)})
    git.ask(scratch, *_QUIETLY, "add", "--all", ".")
    git.ask(scratch, *_QUIETLY, "commit", "--quiet", "--message", "Uncommitted changes")
    if git.ask(scratch, *_QUIETLY, "merge", "--quiet", "--no-ff", "--no-edit", commit) is not None:
        return None
    return git.paths(scratch, "diff", "--name-only", "--diff-filter=U", "-z")
