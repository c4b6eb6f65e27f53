"""Text that stood where the ledger had to write a file, kept so that nobody's edit is lost."""

from ledger.store.event import Event, Payload, payload
from ledger.store.stream import Subject


@payload
class Kept(Payload):
    """`content` is the file's bytes in base64, since they need not be text."""

    TYPE = "file.kept"

    path: str
    content: str

    def stand_in(self) -> "Kept":
        return Kept(self.path, "")


def _evolve(state: Kept | None, what: Payload, event: Event) -> Kept | None:
    return what if isinstance(what, Kept) else state


KEPT = Subject([Kept], _evolve)
