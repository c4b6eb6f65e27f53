"""Running the user's own commands, with a time limit and their output in a log. No process is left running after."""

import os
import re
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256
from importlib.util import find_spec
from io import BufferedReader

from xledger.commands.adapters import git_process
from xledger.commands.adapters.checkout import Checkout
from xledger.ledger import secrets
from xledger.ledger.errors import Refusal
from xledger.ledger.named_tuple import NamedTuple

LOGS = ".deft/logs"

_HEARTBEAT_SECONDS, _POLL_SECONDS = 60, 0.2
_CHUNK, _TAIL_LINES, _TAIL_CHARACTERS = 1 << 18, 40, 2000
_ESCAPES = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f]")
# This script kills a command and all that it started. It waits for its stdin to close, which happens even if we are
# killed ourselves. Unless it is told that the command has exited, it also looks for children that have left the process
# group, as Claude Code's shells do.
_WATCHDOG = """
import contextlib, os, signal, subprocess, sys
pid, libraries, family = int(sys.argv[1]), sys.argv[2], []
has_exited = sys.stdin.read()
if os.name == "nt":
    sys.exit(subprocess.run(["taskkill", "/T", "/F", "/PID", str(pid)]).returncode)
if not has_exited:
    with contextlib.suppress(Exception):
        os.killpg(pid, signal.SIGSTOP)
        sys.path.append(libraries)
        import psutil
        family = psutil.Process(pid).children(recursive=True)
for each in family:
    with contextlib.suppress(Exception):
        each.kill()
os.killpg(pid, 9)
"""


class Ran(NamedTuple):
    code: int | None
    """The exit code, or None if the command ran out of time."""
    seconds: float
    output_digest: str
    output_tail: str


def split(line: str) -> list[str]:
    """The words of a command line, as a shell would split it. Raises ValueError if the quoting is broken."""
    # On Windows a backslash is part of a path, so it must not be taken for an escape.
    return shlex.split(line.replace(os.sep, os.sep * 2) if os.name == "nt" else line)


def find_program(folder: str, program: str) -> str | None:
    """A bare name is looked for on PATH. A relative path starts at the folder where the command is to run."""
    import shutil

    return shutil.which(os.path.join(folder, program) if os.path.dirname(program) else program)


def run(
    checkout: Checkout,
    command: str | list[str],
    log: str,
    limit: float,
    variables: Mapping[str, str],
    heartbeat: Callable[[], None],
    folder: str | None = None,
    stdin: str = os.devnull,
    is_cancelled: Callable[[], bool] = bool,
) -> Ran:
    """Run a command for at most `limit` seconds. A string is given to the shell. `heartbeat` is called every minute.

    It runs in `folder`, by default the project's root, and reads the file `stdin`.
    """
    started, environment = time.monotonic(), git_process.variables_outside_hooks() | dict(variables)
    checkout.require_writable(log)
    os.makedirs(os.path.dirname(checkout.full(log)), exist_ok=True)
    with open(checkout.full(log), "ab", buffering=0) as file, open(stdin, "rb") as source:
        file.write(scrubbed(f"$ {command if isinstance(command, str) else ' '.join(command)}\n").encode())
        child = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            cwd=folder or checkout.root,
            env=environment,
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        output = _Output(file.write, secrets.values_in(environment))
        copier = threading.Thread(target=output.copy, args=(child.stdout,), daemon=True)
        copier.start()
        with _killed_afterwards(child):
            code = _wait(child, started + limit, heartbeat, is_cancelled)
        seconds = round(time.monotonic() - started, 3)
        copier.join(5)  # a process that escaped the group may keep the pipe open for ever
    return Ran(code, seconds, output.digest.hexdigest(), output.tail())


def scrubbed(text: str) -> str:
    """The text without the secrets that are in this environment, or that look like one."""
    return secrets.scrubbed(text, secrets.values_in(os.environ))


class _Output:
    """Copies a command's output to its log without secrets, and keeps only its digest and its end in memory."""

    def __init__(self, write: Callable[[bytes], object], secret_values: list[str]) -> None:
        self._write, self._secret_values = write, secret_values
        self.digest, self._end = sha256(), b""

    def copy(self, pipe: BufferedReader) -> None:
        with suppress(ValueError, OSError), pipe:
            while chunk := pipe.read1(_CHUNK):
                if not chunk.endswith(b"\n"):  # so that no secret is cut in two
                    chunk += pipe.readline(_CHUNK)
                self._end = (self._end + chunk)[-_CHUNK:]
                clean = self._scrubbed(chunk, "surrogateescape").encode(errors="surrogateescape")
                self.digest.update(clean)
                self._write(clean)

    def tail(self) -> str:
        """The end is scrubbed as a whole before it is cut, since a private key spans many lines."""
        lines = self._scrubbed(_ESCAPES.sub(b"", self._end), "replace").rstrip().splitlines()
        return "\n".join(lines[-_TAIL_LINES:])[-_TAIL_CHARACTERS:]

    def _scrubbed(self, content: bytes, errors: str) -> str:
        return secrets.scrubbed(content.decode(errors=errors), self._secret_values)


@contextmanager
def _killed_afterwards(child: subprocess.Popen[bytes]) -> Iterator[None]:
    """Kill the child and all that it started when the block ends, or when this process does."""
    psutil = find_spec("psutil")
    libraries = os.path.dirname(os.path.dirname(psutil.origin)) if psutil and psutil.origin else ""
    argv, nowhere = [sys.executable, "-I", "-S", "-c", _WATCHDOG, str(child.pid), libraries], subprocess.DEVNULL
    try:
        with subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, start_new_session=True
        ) as watchdog:
            yield
            watchdog.communicate(b"" if child.returncode is None else b"exited")
    finally:
        child.kill()
        child.wait()


def _wait(
    child: subprocess.Popen[bytes], deadline: float, heartbeat: Callable[[], None], is_cancelled: Callable[[], bool]
) -> int | None:
    next_beat = time.monotonic() + _HEARTBEAT_SECONDS
    while (left := deadline - time.monotonic()) > 0:
        if is_cancelled():
            raise Refusal("cancelled", "The call was cancelled, so nothing was recorded.", "Call it again.")
        with suppress(subprocess.TimeoutExpired):
            return child.wait(min(left, _POLL_SECONDS))
        if time.monotonic() >= next_beat:
            heartbeat()
            next_beat = time.monotonic() + _HEARTBEAT_SECONDS
    return None
