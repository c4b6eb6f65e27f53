"""Asking git how it regards the files in a checkout: which have uncommitted changes, and which it ignores."""

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import Checkout


def uncommitted_paths(checkout: Checkout) -> list[str]:
    """The project's changed and untracked files, as paths from the top of the repository. Empty outside git."""
    if checkout.repository is None:
        return []
    entries = git.paths(checkout, "status", "--porcelain", "-uall", "--no-renames", "-z", ".")
    return [entry[3:] for entry in entries]  # each starts with two status letters and a space


def is_ignored(checkout: Checkout, path: str) -> bool:
    """A path that does not exist could be a file or a folder, and counts if either would be ignored."""
    spellings = [f"./{path}"] if checkout.has(path) else [f"./{path}", f"./{path}/"]
    return git.ask(checkout, "check-ignore", *spellings) is not None
