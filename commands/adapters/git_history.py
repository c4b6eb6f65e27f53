"""Asking git about the commits between two others."""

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


def files_changed(checkout: Checkout, start: str, tip: str) -> int:
    """In the whole repository, since the two parted."""
    return len(git.paths(checkout, "diff", "--name-only", "--no-relative", "-M", "-z", f"{start}...{tip}", "--"))
