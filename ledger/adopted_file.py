"""The event that adopts one of Directive's local files, such as a lease or a grant.

Each kind of stream that has such a file has a subclass of it. Their states are JSON, in the shape of that file.
"""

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
        stays_inside = all(is_safe(part.lstrip(".")) for part in self.path.split("/"))
        if not (isinstance(self.state, dict) and stays_inside):
            raise ValueError("its state is not an object, or its path leaves the project")
        if not self.path.startswith((".deft/", ".deft-cache/")) and not self.path.endswith("/scope-lifecycle.jsonl"):
            raise ValueError("its path is not one of Directive's files")
