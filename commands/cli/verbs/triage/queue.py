import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    as_of_option,
    list_option,
    repo_option,
)
from xledger.commands.cli.output import Reply, Table
from xledger.commands.cli.verb import verb
from xledger.commands.services.triage.queue import ME, QueuedIssue, ranked


@verb("triage:queue", "--limit 10", takes_format=True)
@repo_option
@click.option(
    "--limit", type=click.IntRange(0, 10**9), default=25, metavar="N", help="List at most N (25). 0 lists all."
)
@list_option("--author", "authors", help="Only those opened by these logins. @me is the token's owner.")
@click.option("--author-mine", is_flag=True, help="The same as --author @me.")
@as_of_option
def queue(
    caller: Caller, repo: str | None, limit: int, authors: list[str], author_mine: bool, as_of: str | None
) -> Reply:
    """Rank the cached issues. If the cache is empty, it is filled first."""
    if author_mine:
        authors = [*authors, ME]
    issues = ranked(caller, repo, authors, limit or None, as_of)
    rows = [(f"[{each.group}]", f"#{each.entry.ref.number}", _title(each)) for each in issues]
    return Reply([each.as_json() for each in issues], Table(("Group", "Issue", "Title"), rows, "No issue is waiting."))


def _title(queued: QueuedIssue) -> str:
    title, suggested = str(queued.entry.issue["title"]), queued.suggested
    return f"{title} ({suggested.action}? {suggested.reason})" if suggested else title
