"""Asking git which commit put a file on a branch, and which tag first held that commit."""

import os
from collections.abc import Collection
from contextlib import suppress

from xledger.commands.adapters import git, git_mainline
from xledger.commands.adapters.checkout import Checkout

_MOST_PATHS_NAMED = 50


def additions(checkout: Checkout, tip: str, paths: Collection[str]) -> dict[str, tuple[str, int] | None]:
    """For each of the paths, the last first-parent commit that added it, and when that was committed.

    None where a shallow clone lacks that commit. A squash, a rebase and a merge are all read in this one way.
    """
    named = paths if len(paths) <= _MOST_PATHS_NAMED else {path.partition("/")[0] for path in paths}
    cut_off, found = shallow_commits(checkout), dict[str, tuple[str, int] | None]()
    for commit in git_mainline.commits(checkout, [f":(literal){each}" for each in named], tip, only_added=True):
        added = (path for path in commit.blobs if path in paths)
        found |= dict.fromkeys(added, None if commit.id in cut_off else (commit.id, commit.seconds))
    return found


def continues(checkout: Checkout, tip: str, earlier: str) -> bool:
    """Whether `earlier` is on the tip's line of first parents. Being merged into that line is not enough."""
    if tip == earlier:
        return True
    since = git.line(checkout, "rev-list", "--first-parent", "--parents", f"{earlier}..{tip}", "--")
    return bool(since) and str(since).splitlines()[-1].split()[1:2] == [earlier]


def tags(checkout: Checkout) -> list[tuple[str, str]]:
    """Each tag's name and commit, the oldest first."""
    columns = "--format=%(refname:strip=2) %(objectname) %(*objectname)"
    listing = git.line(checkout, "for-each-ref", "--sort=creatordate", columns, "refs/tags") or ""
    return [(fields[0], fields[-1]) for fields in map(str.split, listing.splitlines())]


def first_tags(checkout: Checkout, tagged: list[tuple[str, str]]) -> dict[str, str]:
    """For every commit that some tag contains, the tag on the earliest commit that does."""
    listing = git.line(checkout, "rev-list", "--date-order", "--reverse", "--parents", "--tags") or ""
    parents = {commit: rest for commit, *rest in map(str.split, listing.splitlines())}
    names = {commit: name for name, commit in reversed(tagged)}
    found: dict[str, str] = {}
    for start in (commit for commit in parents if commit in names):
        waiting = [start]
        while waiting:
            if (commit := waiting.pop()) not in found:
                found[commit] = names[start]
                waiting += parents.get(commit, ())
    return found


def shallow_commits(checkout: Checkout) -> set[str]:
    """The commits at which a shallow clone's history is cut off."""
    common = checkout.repository.common if checkout.repository else ""
    with suppress(OSError), open(os.path.join(common, "shallow"), encoding="ascii") as file:
        return set(file.read().split())
    return set()
