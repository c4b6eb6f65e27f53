"""Checking that policy allows commits to the branch that is checked out."""

from collections.abc import Sequence

from xledger.commands.adapters import environment, git
from xledger.commands.adapters.caller import Caller
from xledger.commands.services import delivery_branch
from xledger.commands.services.service import service
from xledger.commands.work.policy import policy
from xledger.commands.work.report import report
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.paths import PROJECT_DEFINITION, places_of
from xledger.ledger.named_tuple import NamedTuple


class Allowed(NamedTuple):
    branch: str | None
    """None on a detached HEAD."""
    require_human_merge: bool


@service
def check_branch(caller: Caller, protected: Sequence[str] = (), *, needs_definition: bool = True) -> Allowed:
    """Unless it `needs_definition`, a project that has none yet passes. Any branches given replace the usual ones."""
    if caller.checkout.repository is None:
        raise BadUsage("bad-usage", "This is no git checkout.", "Run this in a git checkout, or pass --project-root.")
    with report(caller, None, or_blank=True) as project:
        branch = git.branch(caller.checkout)
        has_definition = any(caller.checkout.has(each.path) for each in places_of(PROJECT_DEFINITION))
        is_being_set_up = environment.is_on("DEFT_SETUP_INTERVIEW") or not (has_definition or needs_definition)
        if not is_being_set_up and delivery_branch.is_protected(project, branch, protected):
            fix = f"git switch -c NAME, or, to change the policy: {command('policy:allow-direct-commits', '--confirm')}"
            raise Refusal("default-branch", f"Policy allows no commits to {branch}.", fix)
        return Allowed(branch, policy(project)["requireHumanMerge"])
