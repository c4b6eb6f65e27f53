import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    dry_run_option,
    repo_option,
)
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.triage import archive
from xledger.ledger.wording import counted


@verb("triage:cache-archive", "--dry-run")
@repo_option
@click.option(
    "--older-than-days",
    "days",
    type=click.IntRange(0, 10**6),
    default=30,
    metavar="N",
    help="Only those closed at least N days ago (30).",
)
@dry_run_option
def cache_archive(caller: Caller, repo: str | None, days: int, dry_run: bool) -> Reply:
    """Move closed issues from the cache to its archive, except those that open work refers to."""
    moved = archive.archive_closed(caller, repo, days, dry_run=dry_run)
    label = "Would archive" if dry_run else "Archived"
    text = f"{label} {counted(len(moved.archived), 'issue')}; open work refers to {len(moved.skipped)} more."
    return Reply(moved.as_json(), text)
