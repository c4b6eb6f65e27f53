"""The project-wide files that are made from the events. Only a render or a rebuild writes one."""

from collections.abc import Callable
from importlib import import_module
from sqlite3 import Connection
from typing import NamedTuple

from xledger.ledger.formats.xbrief import Brief


class Source(NamedTuple):
    """What a page is made from."""

    db: Connection
    brief: Callable[[str], Brief | None]
    flags: str
    folder: str
    """That of the checkbox roadmaps."""


class Page(NamedTuple):
    renderer: str
    """A function of a `Source`, whose module is imported on first use."""
    verb: str
    mark: bytes
    """What tells the generated page from someone's own file of that name."""
    shared: bool = False
    """Whether people keep such a file by hand, so that it is never replaced."""

    def render(self, source: Source) -> bytes:
        module, _, name = self.renderer.rpartition(".")
        return str(getattr(import_module(f"xledger.projections.{module}"), name)(source)).encode()


_PAGES = {
    "ROADMAP.md": Page("pages.roadmap_page.page", "roadmap:render", b"<!-- AUTO-GENERATED"),
    "SPECIFICATION.md": Page("pages.specification.specification", "spec:render", b"-- xledger -->"),
    "PRD.md": Page("pages.specification.requirements", "prd:render", b"-- xledger -->"),
    "specs/refactor-backlog.md": Page("read.reviews.backlog", "backlog:render", b"xledger backlog:render", True),
    "specs/_decisions.md": Page("read.decisions.journal", "decision:journal", b"xledger decision:journal", True),
}


def dashboard_of(folder: str) -> str:
    return f"{folder}-progress.md"


def pages(folder: str) -> dict[str, Page]:
    """With the dashboard, which lies beside the folder of the checkbox roadmaps."""
    return _PAGES | {
        dashboard_of(folder): Page("pages.dashboard.page", "roadmap:progress", b"xledger roadmap:progress")
    }
