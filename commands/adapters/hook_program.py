"""Finding the hook's program, and running it as an agent host would."""

import os
import shutil
import sys
from collections.abc import Mapping

from xledger.commands.adapters.checkout import Checkout, read_generated
from xledger.ledger.formats.host_settings import PROGRAM, Host

_TIMEOUT_SECONDS = 20


class NoAnswer(Exception):
    """The program could not be started, or ran out of time."""


def is_hooked(checkout: Checkout, host: Host) -> bool:
    """Whether the host's settings name the hook at all. They need not be valid."""
    return PROGRAM.encode() in (read_generated(checkout, host.path) or b"")


def is_on_path(name: str) -> bool:
    return shutil.which(name) is not None


def beside_python(name: str) -> str | None:
    """The program's full path, with forward slashes, if it is installed in the same folder as this Python."""
    found = shutil.which(name, path=os.path.dirname(sys.executable))
    return found and found.replace(os.sep, "/")


def find(checkout: Checkout, name: str) -> str | None:
    """The program that a host's settings mean. A bare name is looked for on PATH, and a path from the project."""
    return shutil.which(checkout.full(name) if "/" in name else name)


def run(checkout: Checkout, argv: list[str], stdin: bytes, variables: Mapping[str, str]) -> tuple[int, bytes]:
    """The program's exit code and output. `variables` are added to its environment."""
    import subprocess

    try:
        done = subprocess.run(
            argv,
            input=stdin,
            env={**os.environ, **variables},
            cwd=checkout.root,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NoAnswer(str(error)) from error
    return done.returncode, done.stdout
