"""The board: a column of scopes for each lifecycle folder."""

from datetime import datetime
from typing import NamedTuple

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import service
from xledger.commands.work.report import report
from xledger.commands.work.standing.places import Places, Whereabouts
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
    places: dict[str, Whereabouts]
    """By name, where the work is that is not here."""

    def as_json(self) -> Object:
        return {
            folder: {"count": self.totals[folder], "scopes": list(map(self._card_json, cards))}
            for folder, cards in self.cards.items()
        }

    def _card_json(self, card: scopes.Card) -> Object:
        return card._asdict() | {"place": self.places[card.name]._asdict() if card.name in self.places else None}


@service
def board(caller: Caller, limit: int = 10, as_of: str | None = None, *, here: bool = False) -> Board:
    """`limit` is the most cards that one column shows."""
    at = instant(as_of) or clock.now()
    with report(caller, as_of, here=here) as project:
        cards = {folder: scopes.cards(project.db, folder, limit) for folder in FOLDERS}
        places = Places(project).of_streams([card.name for column in cards.values() for card in column])
        return Board(at, cards, scopes.folder_totals(project.db), places)
