"""The list of generated pages. Only a render, `roadmap:archive` or a rebuild writes one."""

from collections.abc import Callable
from importlib import import_module
from sqlite3 import Connection

from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.named_tuple import NamedTuple


class Source(NamedTuple):
    """What a page is made from."""

    db: Connection
    brief: Callable[[str], Brief | None]
    """Gives the brief of a stream, such as the specification."""
    flags: str
    """The flags of the verb that renders the page, as on a command line."""
    roadmap_folder: str


class Page(NamedTuple):
    renderer: str
    """The name, under `projections`, of a function from a `Source` to text. It is imported on first use."""
    verb: str
    """The verb that writes the page."""
    mark: bytes
    """Text near the top that tells the generated page from someone's own file of that name."""
    may_be_handwritten: bool = False
    """Whether some projects keep a file of this name by hand. If so, a file without the mark is never replaced."""

    def is_generated(self, content: bytes) -> bool:
        return self.mark in content[:1000]

    def render(self, source: Source) -> bytes:
        module, _, name = self.renderer.rpartition(".")
        return str(getattr(import_module(f"xledger.projections.pages.{module}"), name)(source)).encode()


_PAGES = {
    "ROADMAP.md": Page("roadmap_page.page", "roadmap:render", b"<!-- AUTO-GENERATED"),
    "SPECIFICATION.md": Page("specification.specification", "spec:render", b"-- xledger -->"),
    "PRD.md": Page("specification.requirements", "prd:render", b"-- xledger -->"),
    "specs/refactor-backlog.md": Page(
        "backlog.backlog", "backlog:render", b"xledger backlog:render", may_be_handwritten=True
    ),
    "specs/_decisions.md": Page(
        "decision_journal.page", "decision:journal", b"xledger decision:journal", may_be_handwritten=True
    ),
}


def dashboard_of(folder: str) -> str:
    """The path of the dashboard, which lies beside the folder of the checkbox roadmaps."""
    return f"{folder}-progress.md"


def pages(folder: str) -> dict[str, Page]:
    """Every page, by its path. `folder` is that of the checkbox roadmaps."""
    dashboard = Page("dashboard.page", "roadmap:progress", b"xledger roadmap:progress")
    return _PAGES | {dashboard_of(folder): dashboard}
