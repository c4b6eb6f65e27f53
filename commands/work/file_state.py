"""How a file differs from the ledger, and what to do about it."""

from xledger.ledger.errors import Refusal
from xledger.ledger.formats import exact_json
from xledger.ledger.named_tuple import NamedTuple

UNRECORDED = ("new", "edited", "moved", "renamed", "ahead")
REFUSED_FIX = "Restore the event file from git, or remove it. For one that the ledger knows: xledger ledger:rebuild"
ANCESTOR_FIX = "Merge or cherry-pick the commit that holds the ancestor, or revert the one that needs it."
TAKEN_BACK = "the work has ended, but only an earlier brief is here"
TAINTED = (
    "it was edited from a text that has since been redacted, so it may hold the secret; note your changes, "
    "undo them, run xledger ledger:rebuild --latest, and make them again"
)


class FileState(NamedTuple):
    """A file that differs from the ledger, and how."""

    path: str
    name: str
    state: str
    """One of the file states in docs/files.md."""
    detail: str | None = None

    def __str__(self) -> str:
        return f"{self.state}: {self.path}" + (f" ({self.detail})" if self.detail else "")

    def refusal(self) -> Refusal:
        if self.state == "waiting":
            return Refusal("ancestor-missing", f"Cannot use {self.name}: {self.detail}.", ANCESTOR_FIX, path=self.path)
        fix = "Correct the file. To set it aside and restore any recorded version: xledger ledger:rebuild --force"
        if self.detail == TAINTED:
            fix = "Undo the edit with git restore, then run: xledger ledger:rebuild --latest"
        elif exact_json.CONFLICT_MARKERS in (self.detail or ""):
            fix = "To mend it from the merged events: xledger ledger:rebuild"
        return Refusal("unreadable", f"Cannot read {self.path}: {self.detail}.", fix, path=self.path)
