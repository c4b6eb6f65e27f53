"""Asking git what work a checkout holds: which files differ from a commit, and where a branch left another."""

import os
from collections.abc import Sequence

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.locate import repository_above


def tracked_changes(checkout: Checkout, base: str, but: Sequence[str] = ()) -> list[str]:
    """The tracked files that differ from `base`, committed or not. A renamed file is listed under both names.

    Git does not look into the folders named by `but`.
    """
    paths = [".", *(f":(exclude){folder}" for folder in but)] if but else []
    return git.paths(checkout, "diff", "--name-only", "--no-renames", "--relative", "-z", base, "--", *paths)


def changes_between(checkout: Checkout, base: str, commit: str) -> list[str]:
    return git.paths(checkout, "diff", "--name-only", "--no-renames", "--relative", "-z", base, commit, "--")


def untracked_files(checkout: Checkout, but: Sequence[str] = ()) -> set[str]:
    """Files that git ignores are left out. So is another worktree inside this one, as Claude Code makes them."""
    found = git.paths(checkout, "ls-files", "--others", "--exclude-standard", *(f"--exclude=/{e}" for e in but), "-z")
    return {path for path in found if not (path.endswith("/") and _is_worktree(checkout, path))}


def _is_worktree(checkout: Checkout, folder: str) -> bool:
    inner = repository_above(os.path.normpath(checkout.full(folder)))
    return bool(inner and checkout.repository and inner.common == checkout.repository.common)


def merge_base(checkout: Checkout, ref: str) -> str | None:
    """The last commit that HEAD shares with `ref`."""
    return git.line(checkout, "merge-base", "--", "HEAD", ref)


def head_or_empty_tree(checkout: Checkout) -> str:
    """Something to compare the files with, even before the first commit."""
    return git.commit(checkout, "HEAD") or git.line(checkout, "hash-object", "-t", "tree", "--stdin") or "HEAD"


def has_object(checkout: Checkout, object_id: str) -> bool:
    """The id may come from someone else's event, so anything that git could take for an option is not passed on."""
    return object_id.isalnum() and git.ask(checkout, "cat-file", "-e", object_id) is not None


def submodule_version(checkout: Checkout, path: str) -> str:
    """The commit that a submodule is at, marked if it has uncommitted changes."""
    submodule = checkout._replace(root=checkout.full(path))
    return git.line(submodule, "describe", "--always", "--dirty", "--abbrev=40") or ""


def commands_to_commit_all(message: str) -> list[list[str]]:
    """The caller runs these as it would a user's commands, because a commit runs the user's hooks."""
    return [["git", "add", "--all", "."], ["git", "commit", "--quiet", "--allow-empty", "--message", message]]


def recent_commits(checkout: Checkout, count: int) -> list[str]:
    """The commits before HEAD on its first-parent line, latest first."""
    return (git.line(checkout, "rev-list", "--first-parent", "--skip=1", f"--max-count={count}", "HEAD") or "").split()
