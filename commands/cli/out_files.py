"""Writing a file that the user names, such as an export or a report. The ledger does not track these."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

import click

from xledger.commands.adapters.checkout import replace
from xledger.ledger.errors import Refusal


def new_file(path: str) -> str:
    """The same path, once it is known that nothing is there yet and that its folder exists."""
    if os.path.lexists(path):
        raise Refusal("in-the-way", f"{path} exists.", "Name a new file.")
    if not os.path.isdir(folder := os.path.dirname(os.path.abspath(path))):
        raise click.UsageError(f"There is no folder {folder}.")
    return path


@contextmanager
def unfinished(path: str) -> Iterator[str]:
    """Give a temporary name to write under. The file is renamed to `path` only if the block succeeds.

    Click's `atomic` files will not do, because they get the real name even after a failure.
    """
    temporary = f"{path}.{os.getpid()}.tmp"
    try:
        yield temporary
        replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


@contextmanager
def created(path: str) -> Iterator[BinaryIO]:
    """Open a file for writing. It appears at `path` whole, or not at all."""
    with unfinished(path) as temporary, open(temporary, "xb") as file:
        yield file
