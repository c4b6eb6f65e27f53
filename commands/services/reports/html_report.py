"""The whole ledger as one HTML page."""

import os
from typing import NamedTuple

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.services import signatures
from xledger.commands.services.audit_lookup import lookup_in
from xledger.commands.services.reports.audit import with_acknowledgements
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
        work = UnitOfWork(project)
        figures = Figures(streams, now, signatures.approval(project), lookup_in(work, as_of))
        figures.findings = with_acknowledgements(work, figures.findings, signatures.allowed_signers(project), as_of)
        cost = process_cost.rollup(project.db, (exact(EARLIEST), exact(now)), label="")
    text = page.render(os.path.basename(caller.checkout.root), figures, cost)
    return HtmlReport(text.encode(errors="backslashreplace"), len(figures.scopes))
