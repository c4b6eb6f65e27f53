"""Running the user's own commands: with a time limit, their output in a log, and nothing left behind."""

import os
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
# It waits for its stdin to close, which happens even if we are killed.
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
    """None if it ran out of time."""
    seconds: float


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
        copier = threading.Thread(target=_copy, args=(child.stdout, file.write), daemon=True)
        copier.start()
        with _watched(child):
            code = _wait(child, started + limit, heartbeat)
        copier.join(5)  # something that left the process group may hold the pipe for ever
    return Ran(code, round(time.monotonic() - started, 3))


def _copy(pipe: IO[bytes], write: Callable[[bytes], object]) -> None:
    with suppress(ValueError, OSError), pipe:
        while line := pipe.readline(1 << 20):
            write(scrubbed(line.decode("latin-1")).encode("latin-1"))


@contextmanager
def _watched(child: subprocess.Popen[bytes]) -> Iterator[None]:
    """The child and all that it started end with the block, or with this process."""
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
