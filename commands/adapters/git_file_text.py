"""Asking git about the text of the project's files."""

import os
from collections.abc import Iterable

from xledger.commands.adapters import git, git_sparse
from xledger.commands.adapters.checkout import Checkout


def at_head(checkout: Checkout, path: str) -> bytes | None:
    """The file as it was last committed. None if it never was, and outside git."""
    return git.ask(checkout, "cat-file", "blob", f"HEAD:./{path}")


def files_containing(checkout: Checkout, texts: Iterable[str]) -> list[str]:
    """The text files that contain any of these texts. Untracked files are searched too, unless git ignores them."""
    patterns = [word for text in texts for word in ("-e", text)]
    search = ("grep", "-lzIF", "--no-recurse-submodules", *patterns)
    if checkout.may_be_sparse and (committed := git.ask(checkout, *search, "HEAD", "--")):
        paths = (each.removeprefix("HEAD:") for each in os.fsdecode(committed).split("\0")[:-1])
        git_sparse.require_present(checkout, [f":(literal){each}" for each in paths])
    return os.fsdecode(git.ask(checkout, *search, "--untracked") or b"").split("\0")[:-1]
