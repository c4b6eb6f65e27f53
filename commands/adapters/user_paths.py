"""Paths as users type them."""

import os
import re


def expanded(path: str) -> str:
    """With `~` and environment variables replaced, for a path that has not been through a shell.

    `%USERPROFILE%` is the home folder on every system, so that one script runs on all.
    """
    return os.path.expandvars(os.path.expanduser(re.sub(r"(?i)^%USERPROFILE%[\\/]", "~/", path)))
