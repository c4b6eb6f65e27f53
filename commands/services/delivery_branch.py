"""The delivery branch, which finished work is merged into."""

from collections.abc import Sequence

from xledger.commands.adapters import environment, git, git_delivery
from xledger.commands.services import changed_files
from xledger.commands.work.policy import policy
from xledger.commands.work.project import Project
from xledger.commands.work.standing.delivery import delivery_of
from xledger.ledger.errors import BadUsage


def delivery_tip(project: Project) -> str:
    """The name of the remote's delivery branch, such as `origin/main`, whether or not it has been fetched."""
    return f"origin/{delivery_of(project).branch}"


def landing_branch(project: Project) -> str:
    """The branch that says what has landed: the remote's or, in a repository that has no remote, the local one."""
    delivery = delivery_of(project)
    return delivery.branch if delivery.local and not git.origin(project.checkout) else delivery_tip(project)


def is_protected(project: Project, branch: str | None, named: Sequence[str] = ()) -> bool:
    """Whether policy forbids commits to the branch. If any branches are `named`, only those are protected."""
    values = policy(project)
    is_bypassed = environment.variable("DEFT_ALLOW_DEFAULT_BRANCH_COMMIT").lower() in ("1", "true")
    if not branch or values["allowDirectCommitsToMaster"] or is_bypassed:
        return False
    return branch in (named or ("main", "master", values["deliveryBranch"], git.default_branch(project.checkout)))


def require_commit(project: Project, ref: str, flag: str) -> str:
    """The commit that `ref` names. `flag` is the one with which the user could name another."""
    if commit := git.commit(project.checkout, ref):
        return commit
    fix = (
        f"Fetch the delivery branch, or pass {flag}."
        if git.commit(project.checkout, "HEAD")
        else "Commit something first."
    )
    raise BadUsage("no-such-ref", f"{ref} is not a commit here.", fix)


def touched(project: Project, base_ref: str | None, folders: Sequence[str]) -> set[str] | None:
    """The files in these folders that have changed since this branch left `base_ref`, or the delivery branch.

    None if this branch has no commits of its own, or if git cannot say where it left.
    """
    checkout = project.checkout
    tip = git.commit(checkout, base_ref or delivery_tip(project))
    base = tip and git_delivery.fork_point(checkout, tip)
    if not base or base == git.head(checkout):
        return None
    return {
        *changed_files.since(checkout, base, folders),
        *changed_files.untracked(checkout, folders, with_ignored=True),
    }
