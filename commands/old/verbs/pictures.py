"""The board, in a terminal and as a page."""

import os
from datetime import datetime
from itertools import zip_longest

import click

from xledger.commands.adapters import clock
from xledger.commands.cli.options import as_of_option
from xledger.commands.cli.out_files import created, new_file
from xledger.commands.cli.output import Reply, Table, is_drawn
from xledger.commands.old.call import Call, verb
from xledger.commands.services import signatures
from xledger.ledger.formats.paths import FOLDERS
from xledger.ledger.times import EARLIEST, exact, instant, spoken
from xledger.ledger.wording import counted, one_line
from xledger.projections import tables
from xledger.projections.read import scopes


@verb("board")
@click.option("--limit", type=click.IntRange(0, 10**9), default=10, metavar="N", help="At most N in a column (10).")
@as_of_option
def board(call: Call, limit: int, as_of: str | None) -> Reply:
    """Show the five folders side by side: open work by rank, and ended work newest first."""
    now = instant(as_of) or clock.now()
    with call.report(as_of) as project:
        totals = scopes.folder_totals(project.db)
        columns = {folder: scopes.cards(project.db, folder, limit) for folder in FOLDERS}
    texts = {
        f"{folder} ({totals[folder]})": [_line(each, now) for each in cards]
        + [f"and {totals[folder] - len(cards)} more"] * (totals[folder] > len(cards))
        for folder, cards in columns.items()
    }
    data = {
        folder: {"count": totals[folder], "scopes": [each._asdict() for each in cards]}
        for folder, cards in columns.items()
    }
    if is_drawn():
        return Reply(data, Table(list(texts), list(zip_longest(*texts.values())), "No scopes.", ruled=True))
    return Reply(data, "\n".join("\n  ".join([heading, *lines]) for heading, lines in texts.items()))


def _line(card: scopes.Card, now: datetime) -> str:
    age = spoken(max(0, (now - (instant(card.updated) or now)).total_seconds()))
    notes = (age, card.status if card.status in ("blocked", "failed") else None, card.session)
    return one_line(f"{card.title or card.name} ({', '.join(filter(None, notes))})")


@verb("report", "--out report.html")
@click.option("--out", required=True, metavar="FILE", help="The page. Only an earlier report is overwritten.")
@as_of_option
def report(call: Call, out: str, as_of: str | None) -> Reply:
    """Write one offline HTML page: the board, flow charts, process cost, audit findings and every timeline."""
    from xledger.projections.reports import process_cost
    from xledger.projections.reports.html import page
    from xledger.projections.reports.html.figures import Figures

    if page.MARK.encode() not in _opening(out):
        new_file(out)
    now = instant(as_of) or clock.now()
    with call.reading() as project:
        streams = (stream.as_of(as_of) for stream in tables.replay(project.db))
        figures = Figures(streams, now, signatures.approval(project), project.stream)
        cost = process_cost.rollup(project.db, (exact(EARLIEST), exact(now)), "")
    content = page.render(os.path.basename(call.checkout.root), figures, cost).encode(errors="backslashreplace")
    with created(out) as file:
        file.write(content)
    return Reply(
        {"out": out, "scopes": len(figures.scopes)}, f"Wrote {out}, with {counted(len(figures.scopes), 'scope')}."
    )


def _opening(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(300)
