"""The whole ledger as one HTML page."""

import os
from typing import NamedTuple

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.services import signatures
from xledger.commands.services.service import service
from xledger.commands.work.open import read
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.times import EARLIEST, exact, instant
from xledger.projections import tables
from xledger.projections.reports import process_cost
from xledger.projections.reports.html import page
from xledger.projections.reports.html.figures import Figures


class HtmlReport(NamedTuple):
    content: bytes
    scope_count: int


@service
def html_report(caller: Caller, as_of: str | None = None) -> HtmlReport:
    now = instant(as_of) or clock.now()
    with read(caller) as project:
        streams = (stream.as_of(as_of) for stream in tables.replay(project.db, shelved=project.shelved))
        figures = Figures(streams, now, signatures.approval(project), UnitOfWork(project).in_checkout)
        cost = process_cost.rollup(project.db, (exact(EARLIEST), exact(now)), label="")
    text = page.render(os.path.basename(caller.checkout.root), figures, cost)
    return HtmlReport(text.encode(errors="backslashreplace"), len(figures.scopes))
