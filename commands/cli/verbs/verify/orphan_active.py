import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    ISSUE_NUMBER,
    quiet_option,
    repo_option,
)
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.triage.closeout import verify_no_orphans
from xledger.ledger.wording import counted


@verb("verify:orphan-active", "--issue 412")
@repo_option
@click.option("--issue", type=ISSUE_NUMBER, metavar="N", help="Only the scopes that come from this issue.")
@click.option("--changed-only", is_flag=True, help="Only the scopes that this branch has touched.")
@click.option("--base-ref", metavar="REF", help="What to compare this branch with, if not origin's delivery branch.")
@click.option("--skip-gh", is_flag=True, help="Use only the cache, and do not ask GitHub.")
@quiet_option
def orphan_active(
    caller: Caller,
    repo: str | None,
    issue: int | None,
    changed_only: bool,
    base_ref: str | None,
    skip_gh: bool,
    quiet: bool,
) -> Reply:
    """Fail if running work points at a closed issue or a merged pull request, or if that cannot be found out."""
    if issue and changed_only:
        raise click.UsageError("--issue and --changed-only conflict.")
    passed = verify_no_orphans(caller, repo, issue, changed_only=changed_only, base_ref=base_ref, cache_only=skip_gh)
    return Reply(
        passed.as_json(), "" if quiet else f"OK: {counted(passed.checked, 'origin')} open, in {passed.searched}."
    )
