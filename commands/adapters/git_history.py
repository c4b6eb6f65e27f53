"""Asking git about the commits between two others."""

import posixpath

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import Checkout


def messages(checkout: Checkout, span: str) -> list[str]:
    """Oldest first. `span` is such as `origin/main..HEAD`."""
    options = "--reverse", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%B"
    return list(filter(None, git.do(checkout, "log", *options, "--end-of-options", span, "--").split("\0")))


def first_parents(checkout: Checkout, start: str, tip: str) -> list[tuple[str, bool]]:
    """Each commit on the tip's line that `start` lacks, oldest first, and whether it is a merge."""
    listing = git.do(checkout, "rev-list", "--first-parent", "--reverse", "--parents", f"{start}..{tip}", "--")
    return [(commit, len(parents) > 1) for commit, *parents in map(str.split, listing.splitlines())]


def paths_changed(checkout: Checkout, start: str, tip: str, *, find_renames: bool = False) -> list[str]:
    """In the whole repository since the two parted, each from the project's root."""
    prefix, renames = git.line(checkout, "rev-parse", "--show-prefix") or ".", "-M" if find_renames else "--no-renames"
    found = git.paths(checkout, "diff", "--name-only", "--no-relative", renames, "-z", f"{start}...{tip}", "--")
    return [posixpath.relpath(each, prefix) for each in found]


def files_changed(checkout: Checkout, start: str, tip: str) -> int:
    """As a forge counts them: a renamed file is one."""
    return len(paths_changed(checkout, start, tip, find_renames=True))
