"""The board: a column of scopes for each lifecycle folder."""

from datetime import datetime
from typing import NamedTuple

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import service
from xledger.commands.work.report import report
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import FOLDERS
from xledger.ledger.times import instant
from xledger.projections.read import scopes


class Board(NamedTuple):
    at: datetime
    """The moment that the board shows."""
    cards: dict[str, list[scopes.Card]]
    """By folder."""
    totals: dict[str, int]
    """How many scopes each folder holds, including those that the limit left out."""

    def as_json(self) -> Object:
        return {
            folder: {"count": self.totals[folder], "scopes": [card._asdict() for card in cards]}
            for folder, cards in self.cards.items()
        }


@service
def board(caller: Caller, limit: int = 10, as_of: str | None = None) -> Board:
    """`limit` is the most cards that one column shows."""
    at = instant(as_of) or clock.now()
    with report(caller, as_of) as project:
        cards = {folder: scopes.cards(project.db, folder, limit) for folder in FOLDERS}
        return Board(at, cards, scopes.folder_totals(project.db))
