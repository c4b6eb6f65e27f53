import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    dry_run_option,
    repo_option,
)
from xledger.commands.cli.output import Reply, Table
from xledger.commands.cli.verb import verb
from xledger.commands.services.triage.reconcile import Ending, reconcile
from xledger.ledger.errors import command
from xledger.ledger.wording import counted


@verb("reconcile:issues", "--apply-lifecycle-fixes --dry-run", takes_actor=True, takes_format=True)
@repo_option
@click.option("--apply-lifecycle-fixes", "apply_fixes", is_flag=True, help="End those scopes, where the gates allow.")
@dry_run_option
def issues(caller: Caller, repo: str | None, apply_fixes: bool, dry_run: bool) -> Reply:
    """List the open scopes whose issues are all closed. Exits 1 if a lookup fails.

    The fix is to cancel a scope whose issue was closed as not planned or as a duplicate, and to complete any other.
    Only active work that passes its gates can be completed.
    """
    done = reconcile(caller, repo, apply_fixes=apply_fixes and not dry_run)
    rows = [(each.origin.scope, str(each.origin.ref), _outcome(each)) for each in done.closed]
    rows += [(each.scope, str(each.ref), f"unresolved: {each.detail}") for each in done.unresolved]
    table = Table(("Scope", "Issue", "Outcome"), rows, f"No closed issue among {counted(done.checked, 'origin')}.")
    return Reply(done.as_json(), table, exit_code=1 if done.unresolved else 0)


def _outcome(ending: Ending) -> str:
    if ending.refusal:
        return f"closed, but: {ending.refusal.message}"
    if ending.applied:
        return f"{ending.fix}: done"
    return f"closed: {command(f'scope:{ending.fix}', ending.origin.scope)}"
