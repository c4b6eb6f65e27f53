"""Asking git about the text of the project's files."""

import os
from collections.abc import Iterable

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import Checkout


def at_head(checkout: Checkout, path: str) -> bytes | None:
    """The file as it was last committed. None if it never was, and outside git."""
    return git.ask(checkout, "cat-file", "blob", f"HEAD:./{path}")


def files_containing(checkout: Checkout, texts: Iterable[str]) -> list[str]:
    """The text files that contain any of these texts. Untracked files are searched too, unless git ignores them."""
    patterns = [word for text in texts for word in ("-e", text)]
    listing = git.ask(checkout, "grep", "-lzIF", "--untracked", *patterns)
    return os.fsdecode(listing or b"").split("\0")[:-1]
