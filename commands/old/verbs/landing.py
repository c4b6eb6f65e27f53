"""Gates on what git holds."""

import click

from xledger.commands.adapters import git
from xledger.commands.cli.output import Reply, verdict
from xledger.commands.old.call import Call, verb
from xledger.commands.services import delivery_branch
from xledger.commands.services.delivery import ignored_files
from xledger.commands.services.delivery.ci_guard import faults
from xledger.commands.services.results import Check
from xledger.commands.services.scopes.lookup import resolve
from xledger.ledger.errors import Refusal, command
from xledger.ledger.wording import counted, first_few
from xledger.projections.read import scopes

_SHOWN = 20


@verb("verify:completed-tracked", "--issue 412")
@click.argument("scope", required=False)
@click.option("--issue", type=click.IntRange(1), metavar="N", help="Only the scopes that refer to this issue.")
@click.option("--tip", metavar="REF", help="The delivery branch, if not origin's.")
@click.option("--skip-gh", is_flag=True, expose_value=False, help="Accepted; GitHub is never asked.")
def completed_tracked(call: Call, scope: str | None, issue: int | None, tip: str | None) -> Reply:
    """Check that SCOPE, or every scope that has ended, has reached the delivery branch."""
    with call.work(dry_run=True) as work:
        project, tip = work.project, tip or delivery_branch.delivery_tip(work.project)
        commit = delivery_branch.require_commit(project, tip, "--tip")
        if scope or issue:
            names = [resolve(project, scope)] if scope else scopes.with_issue(work.db, None, issue or 0)
        else:
            names = [each.name for each in scopes.listed(work.db, folders=("completed", "cancelled"))]
        if issue and not names:
            raise Refusal("scope-not-found", f"No scope refers to issue {issue}.", command("scope:list"))
        unlanded = dict(delivery_branch.unlanded(work, commit, names))
    if unlanded:
        lines = first_few([f"{name}: {cause}" for name, cause in unlanded.items()], _SHOWN)
        message = "\n  ".join([f"{tip} lacks the ending of {counted(len(unlanded), 'scope')}:", *lines])
        fix = "End the work, commit its brief with the files under .xledger/, merge that, and fetch."
        raise Refusal("not-landed", message, fix, unlanded=unlanded, tip=tip)
    return Reply({"ok": True, "tip": tip, "landed": names}, f"OK: {counted(len(names), 'scope')} landed on {tip}.")


@verb("verify:completed-write-guard", "--base-ref origin/main")
@click.option(
    "--base-ref", "--base", metavar="REF", help="What the change is against: origin's delivery branch, else HEAD."
)
def write_guard(call: Call, base_ref: str | None) -> Reply:
    """Fail a change that completes a brief past the gate, deletes an active one, or touches an old event file.

    An unresolved conflict fails too.
    """
    with call.work(dry_run=True) as work:
        tip = delivery_branch.delivery_tip(work.project)
        ref = base_ref or (tip if git.commit(call.checkout, tip) else "HEAD")
        if ref == "HEAD" and not base_ref:
            call.warnings.append(f"There is no {tip}, so only uncommitted changes are checked. Pass --base-ref.")
        commit = delivery_branch.require_commit(work.project, ref, "--base-ref")
        base = git.line(call.checkout, "merge-base", commit, "HEAD") or commit
        found = list(faults(work.briefs, base))
    return verdict(found or [Check("write-guard", "ok", f"nothing since {ref} bypasses the ledger")])


@verb("verify:lifecycle-visible", "--enforce")
@click.option("--enforce", is_flag=True, help="Exit 1 if anything is hidden.")
def visible(call: Call, enforce: bool) -> Reply:
    """Warn of ignore rules and index flags that hide briefs or event files from git."""
    found = [each._replace(level="error") if enforce else each for each in ignored_files.hidden(call.checkout)]
    return verdict(found or [Check("visibility", "ok", "nothing hides the briefs or the event files from git")])
