"""Running the user's own commands, with a time limit and their output in a log. No process is left running after."""

import os
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

from xledger.commands.adapters.checkout import Checkout
from xledger.ledger.tokens import scrubbed

LOGS = ".deft/logs"

_HEARTBEAT_SECONDS = 60
# This script kills a command and all that it started. It waits for its stdin to close, which happens even if we are
# killed ourselves.
_WATCHDOG = """
import os, subprocess, sys
sys.stdin.read()
if os.name == "nt":
    subprocess.run(["taskkill", "/T", "/F", "/PID", sys.argv[1]])
else:
    os.killpg(int(sys.argv[1]), 9)
"""


class Ran(NamedTuple):
    code: int | None
    """The exit code, or None if the command ran out of time."""
    seconds: float


def split(line: str) -> list[str]:
    """The words of a command line, as a shell would split it. Raises ValueError if the quoting is broken."""
    # On Windows a backslash is part of a path, so it must not be taken for an escape.
    return shlex.split(line.replace(os.sep, os.sep * 2) if os.name == "nt" else line)


def find_program(checkout: Checkout, program: str) -> str | None:
    """A bare name is looked for on PATH. A relative path starts at the project's root, where commands run."""
    import shutil

    return shutil.which(checkout.full(program) if os.path.dirname(program) else program)


def run(
    checkout: Checkout,
    command: str | list[str],
    log: str,
    limit: float,
    variables: Mapping[str, str],
    heartbeat: Callable[[], None],
) -> Ran:
    """Run a command for at most `limit` seconds. A string is given to the shell. `heartbeat` is called every minute."""
    started = time.monotonic()
    checkout.require_writable(log)
    os.makedirs(os.path.dirname(checkout.full(log)), exist_ok=True)
    with open(checkout.full(log), "ab", buffering=0) as file:
        file.write(scrubbed(f"$ {command if isinstance(command, str) else ' '.join(command)}\n").encode())
        child = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            cwd=checkout.root,
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        copier = threading.Thread(target=_copy_without_tokens, args=(child.stdout, file.write), daemon=True)
        copier.start()
        with _killed_afterwards(child):
            code = _wait(child, started + limit, heartbeat)
        copier.join(5)  # a process that escaped the group may keep the pipe open for ever
    return Ran(code, round(time.monotonic() - started, 3))


def _copy_without_tokens(pipe: IO[bytes], write: Callable[[bytes], object]) -> None:
    with suppress(ValueError, OSError), pipe:
        while line := pipe.readline(1 << 20):
            write(scrubbed(line.decode("latin-1")).encode("latin-1"))


@contextmanager
def _killed_afterwards(child: subprocess.Popen[bytes]) -> Iterator[None]:
    """Kill the child and all that it started when the block ends, or when this process does."""
    argv, nowhere = [sys.executable, "-I", "-S", "-c", _WATCHDOG, str(child.pid)], subprocess.DEVNULL
    try:
        with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, start_new_session=True):
            yield
    finally:
        child.kill()
        child.wait()


def _wait(child: subprocess.Popen[bytes], deadline: float, heartbeat: Callable[[], None]) -> int | None:
    while (left := deadline - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            return child.wait(min(left, _HEARTBEAT_SECONDS))
        heartbeat()
    return None
