"""How a reader, which holds no lock, learns that a later command has begun to write the files that it was reading.

Each checkout has a mark in a file beside the database. A writer changes it after its commit and before its first file
write. So while the mark is what it was before a reader's snapshot began, no file shows a command that came later.
"""

import os
from binascii import crc32
from contextlib import suppress

from xledger.commands.adapters.checkout import Checkout
from xledger.ledger.store import database

ENDING = "-marks"
_SIZE = 8
_SLOTS = 512


def read(checkout: Checkout) -> bytes:
    with suppress(OSError), open(checkout.database + ENDING, "rb", buffering=0) as file:
        file.seek(_offset(checkout))
        return file.read(_SIZE).rstrip(b"\0")
    return b""


def change(checkout: Checkout) -> None:
    """The caller holds the write lock."""
    with suppress(OSError), database.beside(checkout.database, ENDING) as file:
        file.seek(_offset(checkout))
        file.write(os.urandom(_SIZE))


def _offset(checkout: Checkout) -> int:
    """Worktrees come and go, so they share a fixed number of slots. Two in one slot only cause a needless retry."""
    return crc32(os.fsencode(checkout.name)) % _SLOTS * _SIZE
