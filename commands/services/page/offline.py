"""The page as one file. It holds the data of every view, for one moment."""

from collections.abc import Iterator

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.page import details
from xledger.commands.services.page.views import RANGES, Views
from xledger.commands.services.service import service
from xledger.commands.services.work_digest import Work
from xledger.commands.work.report import report
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import FOLDERS
from xledger.ledger.named_tuple import NamedTuple
from xledger.projections.read import cards, roadmaps, scopes
from xledger.projections.reports.html import page

_ALL = 10**9


class OfflinePage(NamedTuple):
    parts: list[bytes]
    """Joined, they are the file."""
    scope_count: int


@service
def offline_page(caller: Caller, as_of: str | None = None) -> OfflinePage:
    with report(caller, as_of) as project:
        views = Views(project, as_of, thorough=True)
        frame, count = views.frame(), sum(scopes.folder_totals(project.db).values())
        return OfflinePage(list(page.offline(frame, _data(views))), count)


def _data(views: Views) -> Iterator[tuple[str, object]]:
    """Each under the key by which the page's script asks for it."""
    db, audit = views.project.db, views.audit(None, _ALL)
    yield from {"now": views.now(), "audit": audit, "tags": scopes.tags(db)}.items()
    yield from ((f"graph {each}", views.graph(None, with_ended=each == "all")) for each in ("open", "all"))
    for name, over in (("flow", views.flow), ("cost", views.cost)):
        yield from ((f"{name} {each}", over(each)) for each in RANGES)
    yield "range", views.cost(None)["range"]["name"]
    others = {each["stream"] for each in audit["findings"] if not each["scope"]}
    for name in sorted(others.union(each["stream"] for each in roadmaps.listed(db, ""))):
        if views.project.stream(name).as_of(views.as_of).events:
            yield f"stream {name}", details.of_stream(views, name)
    files, board = Work(views.project), dict[str, list[Object]]()
    for folder in FOLDERS:
        for listed in views.lister.listed(cards.column(db, folder, cards.Filter(), _ALL)):
            name, data = listed.card.name, details.of_scope(views, listed, files, ask_git=False)
            board.setdefault(folder, []).append(data.pop("card"))
            yield f"scope {name}", data
            yield f"text {name}", scopes.search_text(db, name)
    yield "board", board
