"""The findings that reviews deferred."""

import click

from xledger.commands.adapters.checkout import read_generated
from xledger.commands.cli.options import as_of_option, check_option, limit_option, reason_option
from xledger.commands.cli.output import Reply, Table, rendered
from xledger.commands.old.call import Call, verb
from xledger.commands.services import render as rendering
from xledger.commands.work.tracked.briefs import Briefs
from xledger.ledger.errors import Refusal, command
from xledger.ledger.review.events import FindingClosed, stream_of
from xledger.ledger.wording import counted
from xledger.projections.read import reviews


@verb("backlog:list")
@limit_option
@as_of_option
def list_findings(call: Call, limit: int | None, as_of: str | None) -> Reply:
    """List the deferred findings that are still open. They block nothing."""
    with call.report(as_of) as project:
        found = reviews.open_findings(project.db)[:limit]
    data = [{key: getattr(each, key) for key in ("id", "scope", "domain", "text")} for each in found]
    return Reply(data, Table(("Id", "Scope", "Domain", "Finding"), [each[:4] for each in found], "No findings."))


@verb("backlog:close", '3fa85f64 --reason "Fixed in the tidy-up"', acts=True)
@click.argument("ids", metavar="FINDING...", nargs=-1, required=True)
@reason_option
def close(call: Call, ids: tuple[str, ...], reason: str | None) -> Reply:
    """Close deferred findings."""
    with call.scopes() as briefs:
        closed = _close(briefs, set(ids), reason)
        if unknown := sorted(set(ids).difference(closed)):
            raise Refusal("finding-not-found", f"No open finding is {unknown[0]}.", command("backlog:list"))
    return Reply({"closed": closed}, f"Closed {counted(len(closed), 'finding')}.")


@verb("backlog:render", "--check", acts=True)
@check_option
def render(call: Call, check: bool) -> Reply:
    """Write specs/refactor-backlog.md, first closing the findings that were ticked in it."""
    with call.briefs(dry_run=check) as briefs:
        present = read_generated(call.checkout, reviews.BACKLOG) or b""
        if present.replace(b"- [x] ", b"- [ ] ") == rendering.content_of(briefs.work, reviews.BACKLOG):
            briefs.work.vouch_for(reviews.BACKLOG, present)
        closed = _close(briefs, set(reviews.ticked(present.decode(errors="replace"))), "ticked in the backlog")
        changed = rendering.generate(briefs.work, reviews.BACKLOG, check=check)
    return rendered(reviews.BACKLOG, changed, closed=closed)


def _close(briefs: Briefs, ids: set[str], reason: str | None) -> list[str]:
    found = [each for each in reviews.open_findings(briefs.work.db) if each.id in ids]
    for each in found:
        briefs.work.record(stream_of(each.scope), [FindingClosed(each.key, reason)])
    return [each.id for each in found]
