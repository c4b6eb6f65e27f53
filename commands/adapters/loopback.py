"""Listening on this machine alone."""

import socket

from xledger.ledger.errors import BadUsage

HOST = "127.0.0.1"

Listener = socket.socket


def listen(port: int) -> Listener:
    """Port 0 means any that is free."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        message = f"Cannot listen on port {port}: {(error.strerror or str(error)).partition(' (')[0]}."
        raise BadUsage("port-unusable", message, "Give another --port, or leave it out for any free one.") from None
