from itertools import zip_longest

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option, here_option
from xledger.commands.cli.output import Reply, Table, is_drawn
from xledger.commands.cli.verb import verb
from xledger.commands.services.reports.board import Board, board
from xledger.ledger.times import instant, spoken
from xledger.ledger.wording import one_line
from xledger.projections.read.scopes import Card


@verb("board")
@click.option(
    "--limit", type=click.IntRange(0, 10**9), default=10, metavar="N", help="At most N in a column (10 by default)."
)
@here_option
@as_of_option
def show_board(caller: Caller, limit: int, here: bool, as_of: str | None) -> Reply:
    """Show the five folders side by side: open work by rank, and ended work newest first."""
    found = board(caller, limit, as_of, here=here)
    columns = {f"{folder} ({found.totals[folder]})": _column(found, folder) for folder in found.cards}
    if is_drawn():
        rows = list(zip_longest(*columns.values()))
        return Reply(found.as_json(), Table(list(columns), rows, "No scopes.", ruled=True))
    return Reply(found.as_json(), "\n".join("\n  ".join([heading, *lines]) for heading, lines in columns.items()))


def _column(found: Board, folder: str) -> list[str]:
    lines = [_card_line(card, found) for card in found.cards[folder]]
    left_out = found.totals[folder] - len(lines)
    if left_out > 0:
        lines.append(f"and {left_out} more")
    return lines


def _card_line(card: Card, found: Board) -> str:
    age = found.at - (instant(card.updated) or found.at)
    notes = [spoken(max(0, age.total_seconds()))]
    if card.status in ("blocked", "failed"):  # the column's heading does not tell these apart
        notes.append(card.status)
    if card.session:
        notes.append(card.session)
    if card.name in found.places:
        notes.append(f"on {found.places[card.name]}")
    return one_line(f"{card.title or card.name} ({', '.join(notes)})")
