"""The hook's notes on host sessions, one small file each, beside the database.

They are files so that a command knows who it is before it opens the ledger, and so that noting waits for no writer.
A note that cannot be read or written counts as absent.
"""

import json
import os
from contextlib import suppress
from typing import TYPE_CHECKING

from xledger.commands.adapters.checkout import Checkout, replace
from xledger.ledger.digest import digest

if TYPE_CHECKING:
    from xledger.ledger.lease.host_sessions import HostSession, Process

_SESSION, _PROCESS, _SUBAGENT = "session-", "process-", "subagent-"


class NotedSessions:
    def __init__(self, checkout: Checkout) -> None:
        self._folder = f"{checkout.database}-sessions"

    def get(self, session: str) -> "HostSession | None":
        return self._read(_name_of(session))

    def are_any(self) -> bool:
        """Whether the hook has met any session here."""
        return bool(self._names(_SESSION))

    def all(self) -> "list[HostSession]":
        return list(filter(None, map(self._read, self._names(_SESSION))))

    def put(self, session: "HostSession") -> None:
        self._write(_name_of(session.id), session)
        if session.process and not (session.is_subagent or session.ended):
            self._write(_name_in(session.process), session)

    def forget(self, session: "HostSession") -> None:
        if session.process and (latest := self._in_process(session.process)) and latest.id == session.id:
            self._remove(_name_in(session.process))
        self._remove(_name_of(session.id))

    def around(self) -> "HostSession | None":
        if not os.path.isdir(self._folder):
            return None
        from xledger.commands.adapters import host_processes

        return next(filter(None, map(self._in_process, host_processes.ancestors())), None)

    def expect_subagent(self, parent: "HostSession", call_id: str) -> None:
        """The id of the call that spawns it keeps a hook that is run twice from expecting two."""
        self._write(_SUBAGENT + digest(call_id.encode() or os.urandom(8))[:24], parent)

    def parent_expecting(self, worktree: str, now: float) -> "HostSession | None":
        """The parent of a subagent that appears in this worktree. Each spawn is given out once."""
        from xledger.ledger.lease.host_sessions import SUBAGENT_SECONDS, parent_among

        expecting = {parent: name for name in self._names(_SUBAGENT) if (parent := self._read(name))}
        for parent in [each for each in expecting if now - each.seen > SUBAGENT_SECONDS]:
            self._remove(expecting.pop(parent))
        while found := parent_among(expecting, worktree):
            if self._remove(expecting.pop(found)):  # of two subagents that race for it, one fails here
                return found
        return None

    def _remove(self, name: str) -> bool:
        with suppress(OSError):
            os.unlink(os.path.join(self._folder, name))
            return True
        return False

    def _in_process(self, process: "Process") -> "HostSession | None":
        pointer = self._read(_name_in(process))
        return self.get(pointer.id) if pointer and pointer.process and pointer.process.is_same(process) else None

    def _names(self, prefix: str) -> list[str]:
        with suppress(OSError):
            return sorted(name for name in os.listdir(self._folder) if name.startswith(prefix))
        return []

    def _read(self, name: str) -> "HostSession | None":
        with suppress(OSError, ValueError, TypeError, KeyError), open(os.path.join(self._folder, name), "rb") as file:
            from xledger.ledger.lease.host_sessions import HostSession, Process

            fields = json.loads(file.read())
            process = fields["process"] and Process(*fields["process"])
            return HostSession(**fields | {"process": process, "phase": tuple(fields["phase"])})
        return None

    def _write(self, name: str, session: "HostSession") -> None:
        temporary = f"new-{os.urandom(8).hex()}"
        with suppress(OSError, UnicodeEncodeError):
            content = json.dumps(session._asdict(), ensure_ascii=False).encode()
            os.makedirs(self._folder, exist_ok=True)
            with open(os.path.join(self._folder, temporary), "wb") as file:
                file.write(content)
            replace(os.path.join(self._folder, temporary), os.path.join(self._folder, name))
            return
        self._remove(temporary)


def _name_of(session: str) -> str:
    return _SESSION + digest(session.encode())[:24]


def _name_in(process: "Process") -> str:
    return _PROCESS + digest(f"{process.space} {process.pid}".encode())[:24]
