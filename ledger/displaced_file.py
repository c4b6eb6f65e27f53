"""A displaced file: one that lay where the ledger had to write. It is recorded, so that nobody's edit is lost."""

from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject


@payload
class DisplacedFile(Payload):
    """`content` is the file's bytes in base64, since they need not be text."""

    TYPE = "file.kept"

    path: str
    content: str

    def redacted(self) -> "DisplacedFile":
        return DisplacedFile(self.path, "")


def _evolve(state: DisplacedFile | None, payload: Payload, event: Event) -> DisplacedFile | None:
    return payload if isinstance(payload, DisplacedFile) else state


KEPT = Subject([DisplacedFile], _evolve)
"""Named after its streams, which are stored as `kept/HASH`."""
