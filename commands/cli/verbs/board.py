from itertools import zip_longest

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option, here_option
from xledger.commands.cli.output import Reply, inert, is_drawn
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.scope._cards import age_of, holder_of, marks_of
from xledger.commands.services.reports.board import Board, board
from xledger.commands.services.scopes.listing import Listed
from xledger.ledger.wording import one_line

_USUAL_LIMIT = 10
_LINES_OF_A_CARD = 4
_OTHER_LINES = 5
"""The headings and their rule, the line that says how many more there are, and the prompts before and after."""
_GAP = "  "
_ROOMY = 120


@verb("board")
@click.option(
    "--limit",
    type=click.IntRange(0, 10**9),
    metavar="N",
    help="At most N in a column. By default as many as fit the terminal, or 10.",
)
@here_option
@as_of_option
def show_board(caller: Caller, limit: int | None, here: bool, as_of: str | None) -> Reply:
    """Show the five folders side by side: waiting work as queued, active work oldest first, ended work newest first."""
    if is_drawn():
        from shutil import get_terminal_size

        width, height = get_terminal_size()
        fitting = max(1, (height - _OTHER_LINES) // _LINES_OF_A_CARD)
        found = board(caller, fitting if limit is None else limit, as_of, here=here)
        return Reply(found.as_json(), _side_by_side(found, width))
    found = board(caller, _USUAL_LIMIT if limit is None else limit, as_of, here=here)
    lines = []
    for folder, column in found.columns.items():
        cards = (f"{each.card.short_id}  {_title(each)} ({', '.join(_facts(each))})" for each in column)
        lines += [_heading(found, folder), *(f"  {each}" for each in (*cards, *_more(found, folder)))]
    return Reply(found.as_json(), "\n".join(lines))


def _side_by_side(found: Board, width: int) -> str:
    """An empty folder takes only the room of its heading or, on a narrow terminal, none."""
    from rich.cells import cell_len, set_cell_size
    from rich.console import Console
    from rich.text import Text

    if width < _ROOMY and any(found.columns.values()):
        found = found._replace(columns={folder: each for folder, each in found.columns.items() if found.totals[folder]})
    narrow = {folder: len(_heading(found, folder)) for folder, column in found.columns.items() if not column}
    room = width - sum(narrow.values()) - len(_GAP) * (len(found.columns) - 1)
    wide, console = max(8, room // max(1, len(found.columns) - len(narrow))), Console()

    def fitted(text: str, size: int) -> str:
        return set_cell_size(text, size) if cell_len(text) <= size else set_cell_size(text, size - 1) + "…"

    def card_lines(listed: Listed) -> list[str]:
        title = inert(_title(listed))
        first = Text(title).wrap(console, wide)[0].plain.rstrip()
        return [inert(" · ".join([listed.card.short_id, *_facts(listed)])), first, title[len(first) :].strip(), ""]

    columns = []
    for folder, column in found.columns.items():
        size, cards = narrow.get(folder, wide), (line for each in column for line in card_lines(each))
        lines = [_heading(found, folder), "─" * size, *cards, *_more(found, folder)]
        columns.append([fitted(each, size) for each in lines])
    rows = zip_longest(*columns)
    blanks = [" " * narrow.get(folder, wide) for folder in found.columns]
    return "\n".join(
        _GAP.join(cell or blank for cell, blank in zip(row, blanks, strict=True)).rstrip() for row in rows
    ).rstrip()


def _heading(found: Board, folder: str) -> str:
    return f"{folder} ({found.totals[folder]})"


def _more(found: Board, folder: str) -> list[str]:
    left_out = found.totals[folder] - len(found.columns[folder])
    return [f"and {left_out} more"] * (left_out > 0)


def _title(listed: Listed) -> str:
    return one_line(listed.card.title or listed.card.name)


def _facts(listed: Listed) -> list[str]:
    # The column's heading does not tell `blocked` from `running`, or `failed` from `completed`.
    status = listed.card.status if listed.card.status in ("blocked", "failed") else "waits" * bool(listed.blockers)
    facts = [age_of(listed), status, holder_of(listed), *marks_of(listed), listed.place and f"on {listed.place}"]
    return [one_line(each) for each in facts if each]
