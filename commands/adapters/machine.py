"""What a starting session is told about this machine: its shell, its git, and the user's own instructions."""

import os
import sys

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import Checkout
from xledger.ledger.errors import BadUsage
from xledger.ledger.named_tuple import NamedTuple

_SHELL_VARIABLES = {"DEFT_EXECUTION_SHELL": "execution", "SHELL": "default", "ComSpec": "default"}


class Shell(NamedTuple):
    name: str
    path: str | None
    kind: str
    """`execution` if it is the shell that runs the agent's commands, `default` if it is the user's, or `unknown`."""
    source: str
    """The variable that named it."""


def platform() -> str:
    return sys.platform


def shell() -> Shell:
    for variable, kind in _SHELL_VARIABLES.items():
        if path := os.environ.get(variable):
            return Shell(os.path.basename(path).removesuffix(".exe"), path, kind, variable)
    return Shell("unknown", None, "unknown", "unknown")


def git_version(checkout: Checkout) -> str | None:
    """None if git is not installed."""
    try:
        return git.do(checkout, "--version")
    except BadUsage:
        return None


def user_instructions(checkout: Checkout) -> str | None:
    """The path of the user's USER.md, from the first of Directive's three places that has one."""
    config = os.environ.get("APPDATA", "") if os.name == "nt" else os.path.expanduser("~/.config")
    places = [
        os.environ.get("DEFT_USER_PATH", ""),
        checkout.full(".deft/USER.md"),
        os.path.join(config, "deft", "USER.md"),
    ]
    return next(filter(os.path.isfile, places), None)
