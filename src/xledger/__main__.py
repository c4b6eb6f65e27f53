"""The process around a command. It imports nothing of ours until it has prepared the interpreter."""

import gc
import os
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn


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


def _exit_with(run: Callable[[Sequence[str]], int]) -> NoReturn:
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 1
    gc.freeze()  # the interpreter collects once more as it exits
    sys.exit(code)


if __name__ == "__main__":
    main()
