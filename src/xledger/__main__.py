"""The process around a command. It imports nothing of ours until it has prepared the interpreter."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn

_finished: list[int] = []
"""The exit code, once the command has one."""


def main() -> NoReturn:
    _prepare()
    from xledger.commands.cli.main import run

    _exit_with(run)


def hook() -> NoReturn:
    _prepare()
    from xledger.commands.hook.main import run

    _exit_with(run)


def _prepare() -> None:
    # Imports make many objects and no garbage, and scanning them is a tenth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(_skip_teardown)  # before any library's handler, so that it runs after them all


def _exit_with(run: Callable[[Sequence[str]], int]) -> NoReturn:
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 1
    _finished.append(code)
    sys.exit(code)


def _skip_teardown() -> None:
    """Threads have ended and files are closed by now. Freeing every module would be a twentieth of a short command."""
    for code in _finished:
        with suppress(OSError, ValueError, AttributeError):  # it may be closed, or missing
            sys.stderr.flush()
        os._exit(code)


if __name__ == "__main__":
    main()
