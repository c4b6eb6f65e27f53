"""The hook's notes of when it last opened the ledger for a session's call that wrote nothing.

Such a call meets no gate. It only shows that its session is alive, and to learn that once a minute is enough.
"""

import os
from binascii import crc32
from contextlib import suppress

from xledger.commands.adapters import clock, locate

_SECONDS = 60
_FILES = 64
"""Sessions share this many files, so none has to be cleared away. Two that share one are only slower."""


class RecentCall:
    def __init__(self, folder: str, session: list[str]) -> None:
        root = locate.root_above(folder)
        checkout = locate.checkout_at(root) if root else None
        # A worker's every call is a heartbeat, and may have a steer to hear.
        self._database = checkout.database if checkout and not checkout.has(".deft-scratch") else None
        self._name = ascii([root, *session])
        self._path = f"{self._database}-calls/{crc32(self._name.encode()) % _FILES}"

    def is_noted(self) -> bool:
        if self._database:
            with suppress(OSError, ValueError), open(self._path, "rb") as file:
                at, _, subject = file.read().partition(b" ")
                return subject == self._subject() and 0 <= clock.now().timestamp() - float(at) < _SECONDS
        return False

    def note(self) -> None:
        if self._database and os.path.exists(self._database):
            with suppress(OSError):
                os.makedirs(os.path.dirname(self._path), exist_ok=True)
                with open(self._path, "wb") as file:  # a note that is read half written matches nothing
                    file.write(b"%r %b" % (clock.now().timestamp(), self._subject()))

    def _subject(self) -> bytes:
        """The note lapses as soon as any session starts or ends."""
        sessions = f"{self._database}-sessions"
        return f"{self._name} {os.path.exists(sessions) and os.stat(sessions).st_mtime_ns}.".encode()
