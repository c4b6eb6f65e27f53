"""The board: a column of scopes for each lifecycle folder."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.scopes.listing import Listed, Lister
from xledger.commands.services.service import service
from xledger.commands.work.report import report
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import FOLDERS
from xledger.ledger.named_tuple import NamedTuple
from xledger.projections.read import cards, scopes


class Board(NamedTuple):
    columns: dict[str, list[Listed]]
    """By folder."""
    totals: dict[str, int]
    """How many scopes each folder holds, including those that the limit left out."""

    def as_json(self) -> Object:
        return {
            folder: {"count": self.totals[folder], "scopes": list(map(_card_json, column))}
            for folder, column in self.columns.items()
        }


@service
def board(caller: Caller, limit: int = 10, as_of: str | None = None, *, here: bool = False) -> Board:
    """`limit` is the most cards that one column shows."""
    with report(caller, as_of, here=here) as project:
        lister = Lister(project, as_of, here=here)
        found = {folder: cards.column(project.db, folder, cards.Filter(), limit) for folder in FOLDERS}
        columns = {folder: lister.listed(column, with_landings=False) for folder, column in found.items()}
        return Board(columns, scopes.folder_totals(project.db))


def _card_json(listed: Listed) -> Object:
    card = listed.card
    shared = {key: value for key, value in listed.as_json().items() if key != "landed"}
    return shared | {"updated": card.stamped_at, "session": card.holder_session if card.status == "running" else None}
