"""The project-wide files that are made from the read tables. Only a render or a rebuild writes one."""

from importlib import import_module
from sqlite3 import Connection
from typing import NamedTuple


class Page(NamedTuple):
    module: str
    """Defines `render(db)`, and is imported on first use."""
    verb: str
    mark: bytes
    """What tells the generated page from someone's own file of that name."""

    def render(self, db: Connection) -> bytes:
        return str(import_module(self.module).render(db)).encode()


PAGES = {
    "ROADMAP.md": Page("projections.roadmap", "roadmap:render", b"<!-- AUTO-GENERATED"),
    "specs/refactor-backlog.md": Page("projections.reviews", "backlog:render", b"xledger backlog:render"),
}
