"""Writers that stand still, hubs that say nothing, and commands that give up on them sooner than they usually would."""

import os
import signal
import socket
import sys
import threading
from contextlib import contextmanager, suppress

from tests.support.world import REPOSITORY

_SUSPENDED = """
import os, sys
sys.path.append(sys.argv[1])
from tests.support import doomed
doomed.run(".", int(sys.argv[2]), sys.argv[3:], dict(os.environ), "SIGSTOP")
"""
_HASTY = """
from xledger.ledger.store import database
database.PATIENCE_SECONDS = 2
from xledger.__main__ import main
main()
"""
HASTY = (sys.executable, "-c", _HASTY)
"""xledger, with two seconds of patience."""


@contextmanager
def suspended(world, point, *args):
    """A command that has stopped at its Nth write boundary, as if by Ctrl-Z. None if it ran to its end instead."""
    with world.start(str(REPOSITORY), str(point), *args, program=(sys.executable, "-c", _SUSPENDED)) as process:
        _, status = os.waitpid(process.pid, os.WUNTRACED)
        try:
            yield process if os.WIFSTOPPED(status) else None
        finally:
            process.kill()


def resume(process):
    process.send_signal(signal.SIGCONT)
    return process.wait(60)


@contextmanager
def silent_port():
    """A port on loopback that accepts connections and says nothing."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


@contextmanager
def falling_silent(port, words):
    """A relay to a port on loopback, for one client. It passes on no answer once the client has sent these words."""
    is_silent = threading.Event()

    def from_client(client, hub):
        with suppress(OSError):
            while data := client.recv(65536):
                if words in data:
                    is_silent.set()
                hub.sendall(data)
        hub.shutdown(socket.SHUT_RDWR)

    def relay():
        with suppress(OSError), server.accept()[0] as client, socket.create_connection(("127.0.0.1", port)) as hub:
            sender = threading.Thread(target=from_client, args=(client, hub), daemon=True)
            sender.start()
            while data := hub.recv(65536):
                if not is_silent.is_set():
                    client.sendall(data)
            sender.join()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=relay, daemon=True).start()
        yield server.getsockname()[1]
