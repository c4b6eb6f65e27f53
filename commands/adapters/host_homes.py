"""What the agent hosts keep in the user's home folder."""

import os
from contextlib import suppress

from xledger.ledger.formats import exact_json

_VARIABLES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME", "copilot": "COPILOT_HOME"}


def folder(host: str) -> str:
    if given := os.environ.get(_VARIABLES.get(host, "")):
        return given
    home = os.environ.get("GEMINI_CLI_HOME") if host == "gemini" else None
    return os.path.join(home or os.path.expanduser("~"), f".{host}")


def text(host: str, name: str) -> str:
    """A file of the host's. It is empty if it is absent or cannot be read, since the host would do without it too."""
    with suppress(OSError, exact_json.Unreadable), open(os.path.join(folder(host), name), "rb") as file:
        return exact_json.normal(exact_json.decode(file.read()))
    return ""


def is_installed(host: str) -> bool:
    from shutil import which

    return bool(which(host) or which(f"{host}-agent")) or os.path.isdir(folder(host))
