"""Checking that policy allows commits to the branch that is checked out."""

from collections.abc import Sequence

from xledger.commands.adapters import git
from xledger.commands.adapters.caller import Caller
from xledger.commands.services import delivery_branch
from xledger.commands.services.service import service
from xledger.commands.work.report import report
from xledger.ledger.errors import BadUsage, Refusal, command


@service
def check_branch(caller: Caller, protected: Sequence[str] = ()) -> str | None:
    """Returns the branch, or None on a detached HEAD. If branches are given, they are protected, not the usual ones."""
    if caller.checkout.repository is None:
        raise BadUsage("bad-usage", "This is no git checkout.", "Run this in a git checkout, or pass --project-root.")
    with report(caller, None, or_blank=True) as project:
        branch = git.branch(caller.checkout)
        if delivery_branch.is_protected(project, branch, protected):
            fix = f"git switch -c NAME, or, to change the policy: {command('policy:allow-direct-commits', '--confirm')}"
            raise Refusal("default-branch", f"Policy allows no commits to {branch}.", fix)
    return branch
