"""Paths as users type them."""

import os


def expanded(path: str) -> str:
    """With `~` and environment variables replaced, for a path that has not been through a shell."""
    return os.path.expandvars(os.path.expanduser(path))
