"""The backlog: the findings that reviews deferred, which stay open until someone closes them."""

from collections.abc import Collection

from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import read_generated
from xledger.commands.services import render
from xledger.commands.services.service import service
from xledger.commands.work.report import report
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.review.events import FindingClosed, stream_of
from xledger.projections.pages.backlog import BACKLOG, ticked
from xledger.projections.read import reviews
from xledger.projections.read.reviews import Deferred


class Findings(NamedTuple):
    findings: list[Deferred]

    def as_json(self) -> list[Object]:
        return [
            {"id": each.id, "scope": each.scope, "domain": each.domain, "text": each.text} for each in self.findings
        ]


class Closed(NamedTuple):
    ids: list[str]

    def as_json(self) -> Object:
        return {"closed": self.ids}


class Rendered(NamedTuple):
    path: str
    changed: bool
    closed: list[str]
    """The ids of the findings that had been ticked in the file."""


@service
def list_findings(caller: Caller, limit: int | None = None, as_of: str | None = None) -> Findings:
    with report(caller, as_of) as project:
        return Findings(reviews.open_findings(project.db)[:limit])


@service
def close_findings(caller: Caller, ids: Collection[str], reason: str | None = None) -> Closed:
    """Close all of these or, if any is not an open finding, none."""
    with write(caller, "backlog:close") as work:
        closed = _close(work, set(ids), reason)
        if unknown := sorted(set(ids).difference(closed)):
            raise Refusal("finding-not-found", f"No open finding is {unknown[0]}.", command("backlog:list"))
    return Closed(closed)


@service
def render_backlog(caller: Caller, *, check: bool = False) -> Rendered:
    """Close the findings that were ticked in the file, and write it again. A `check` changes nothing."""
    with write(caller, "backlog:render", dry_run=check) as work:
        present = read_generated(work.checkout, BACKLOG) or b""
        # A file that differs from ours only by its ticks holds nobody's own text, so no copy of it need be kept.
        if present.replace(b"- [x] ", b"- [ ] ") == render.content_of(work, BACKLOG):
            work.vouch_for(BACKLOG, present)
        closed = _close(work, set(ticked(present.decode(errors="replace"))), "ticked in the backlog")
        changed = render.generate(work, BACKLOG, check=check)
    return Rendered(BACKLOG, changed, closed)


def _close(work: UnitOfWork, ids: set[str], reason: str | None) -> list[str]:
    """Close those of the findings that are open, and return their ids."""
    findings = [each for each in reviews.open_findings(work.db) if each.id in ids]
    for finding in findings:
        work.record(stream_of(finding.scope), [FindingClosed(finding.key, reason)])
    return [finding.id for finding in findings]
