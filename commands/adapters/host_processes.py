"""Finding the process of an agent host, and whether it still runs. psutil is slow to import, so load this late."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

import psutil

from xledger.ledger.formats.shell import program_of
from xledger.ledger.lease.host_sessions import Process

_DEPTH = 4
"""How far above its hook a host can be: there may be a shell and a wrapper or two in between."""
_CODEX_SERVER, _CODEX_FOLDER_FLAGS = "app-server", ("-C", "--cd")


def own() -> Process:
    return _described(psutil.Process())


@cache
def ancestors() -> list[Process]:
    """Nearest first."""
    found = []
    with suppress(psutil.Error):
        for each in psutil.Process().parents():
            found.append(_described(each))
    return found


def host_of_hook(host: str) -> tuple[Process | None, bool]:
    """The process of the host that runs this hook, and whether that is the server that Codex's terminals share.

    It must be known by its name. If a wrapper were taken for it, the lease would be freed when the wrapper exits.
    """
    with suppress(psutil.Error):
        for each in psutil.Process().parents()[:_DEPTH]:
            if _runs(words := each.cmdline(), host):
                return _described(each), _CODEX_SERVER in words and "unix://" in " ".join(words)
    return None, False


def codex_terminals(folder: str) -> Iterator[Process]:
    """The terminal programs that could have asked Codex's server for a session in this folder."""
    for each in psutil.process_iter():
        with suppress(psutil.Error):
            if program_of(each.name()) == "codex" and not {_CODEX_SERVER, "exec"} & set(words := each.cmdline()):
                is_sent_elsewhere = any(word.startswith(_CODEX_FOLDER_FLAGS) for word in words)
                if is_sent_elsewhere or os.path.realpath(each.cwd()) == os.path.realpath(folder):
                    yield _described(each)


def has_exited(process: Process) -> bool:
    """False wherever that cannot be known, as from inside a sandbox or on another machine."""
    if process.space != _space():
        return False
    try:
        found = psutil.Process(process.pid)
        # A program can rename itself, and a start time shifts when the clock is set. Together they show a reused pid.
        is_another = found.name() != process.name and abs(found.create_time() - process.started) > 2
        return is_another or found.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except psutil.Error:
        return False


def _described(process: psutil.Process) -> Process:
    return Process(process.pid, process.name(), process.create_time(), _space())


def _runs(words: list[str], host: str) -> bool:
    """The second word counts too, for a host that is a script."""
    return any(program_of(word) in (host, f"{host}-agent") for word in words[:2])


@cache
def _space() -> str:
    namespace = "/proc/self/ns/pid"
    # Only Linux has containers to tell apart, and a Mac changes its name with the network.
    return f"{socket.gethostname()} {os.readlink(namespace)}" if os.path.islink(namespace) else sys.platform
