"""Files that the user asks a verb to write, which are no part of the project."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

import click

from xledger.ledger.errors import Refusal


def new_file(path: str) -> str:
    if os.path.lexists(path):
        raise Refusal("in-the-way", f"{path} exists.", "Name a new file.")
    if not os.path.isdir(folder := os.path.dirname(os.path.abspath(path))):
        raise click.UsageError(f"There is no folder {folder}.")
    return path


@contextmanager
def unfinished(path: str) -> Iterator[str]:
    """A name to write under. Only a whole file gets the real one, which click's `atomic` does not ensure."""
    temporary = f"{path}.{os.getpid()}.tmp"
    try:
        yield temporary
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


@contextmanager
def created(path: str) -> Iterator[BinaryIO]:
    with unfinished(path) as temporary, open(temporary, "xb") as file:
        yield file
