"""The process around a command. It imports nothing of ours until it has prepared the interpreter."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, SourceFileLoader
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


class _OwnModules:
    """Finds our modules just where Python would, but without asking every other finder and listing every folder."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if path and name.startswith("xledger."):
            stem = f"{path[0]}{os.sep}{name.rpartition('.')[2]}"
            for file, folders in ((f"{stem}.py", None), (f"{stem}{os.sep}__init__.py", [stem])):
                if os.access(file, os.F_OK):
                    spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
                    spec.has_location, spec.submodule_search_locations = True, folders
                    return spec
        return None


def _prepare() -> None:
    sys.meta_path.insert(0, _OwnModules)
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
