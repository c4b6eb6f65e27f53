"""One thing that a tool call would do, as the gates take it."""

from xledger.ledger.named_tuple import NamedTuple


class ToolAction(NamedTuple):
    kind: str
    """`write`, `spawn`, `dispatch` (a spawn elsewhere), `push`, `pr`, `merge`, `settings` or `deployment`."""
    path: str | None = None
    """What is written, or where a subagent is to work. None for a write that could go anywhere, as `$FILE` could."""
    is_pattern: bool = False
    """Whether each `*` in the path stands for a piece that only the shell can know."""
    by_shell: bool = False

    @property
    def exact_path(self) -> str | None:
        return None if self.is_pattern else self.path
