"""What local subjects share. Their states are JSON, in the shape of Directive's file for the same thing."""

from typing import Any

from xledger.ledger.formats.paths import is_safe
from xledger.ledger.store.event import Payload, payload


@payload
class FileAdopted(Payload):
    """A file that was there before the ledger: its text, and the state that was read from it."""

    path: str
    text: str
    state: Any

    def validate(self, stream: str) -> None:
        if not isinstance(self.state, dict) or not all(is_safe(part.lstrip(".")) for part in self.path.split("/")):
            raise ValueError("its state is not an object, or its path leaves the project")
        if not self.path.startswith((".deft/", ".deft-cache/")) and not self.path.endswith("/scope-lifecycle.jsonl"):
            raise ValueError("its path is not one of Directive's files")
