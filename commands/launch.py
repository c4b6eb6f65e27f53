"""The process around a command. It imports nothing until the garbage collector is out of the way."""

import gc
import os
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn


def xledger() -> NoReturn:
    _spare_the_collector()
    from commands.cli import run

    _exit_with(run)


def hook() -> NoReturn:
    _spare_the_collector()
    from commands.hook.main import run

    _exit_with(run)


def _spare_the_collector() -> None:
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
