import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option, check_option, limit_option, reason_option
from xledger.commands.cli.output import Reply, Table, rendered
from xledger.commands.cli.verb import verb
from xledger.commands.services.reviews import backlog
from xledger.ledger.wording import counted


@verb("backlog:list")
@limit_option
@as_of_option
def list_findings(caller: Caller, limit: int | None, as_of: str | None) -> Reply:
    """List the deferred findings that are still open. They block nothing."""
    found = backlog.list_findings(caller, limit, as_of)
    rows = [(each.id, each.scope, each.domain, each.text) for each in found.findings]
    return Reply(found.as_json(), Table(("Id", "Scope", "Domain", "Finding"), rows, "No findings."))


@verb("backlog:close", '3fa85f64 --reason "Fixed in the tidy-up"', takes_actor=True)
@click.argument("ids", metavar="FINDING...", nargs=-1, required=True)
@reason_option
def close(caller: Caller, ids: tuple[str, ...], reason: str | None) -> Reply:
    """Close deferred findings."""
    closed = backlog.close_findings(caller, ids, reason)
    return Reply(closed.as_json(), f"Closed {counted(len(closed.ids), 'finding')}.")


@verb("backlog:render", "--check", takes_actor=True)
@check_option
def render(caller: Caller, check: bool) -> Reply:
    """Write specs/refactor-backlog.md, first closing the findings that were ticked in it."""
    page = backlog.render_backlog(caller, check=check)
    return rendered(page.path, page.changed, closed=page.closed)
