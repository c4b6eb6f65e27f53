"""What local subjects share. Their states are JSON, in the shape of Directive's file for the same thing."""

from typing import Any

from ledger.store.event import Payload, payload


@payload
class FileAdopted(Payload):
    """A file that was there before the ledger: its text, and the state that was read from it."""

    path: str
    text: str
    state: Any
