"""Telling whether the work has changed since it was reviewed or tested.

The work is every file that differs from the delivery branch, committed or not. A review or an acceptance run records a
digest of those files. `ignored` is always the paths of the review reports, which are no part of the work.
"""

import os
from collections.abc import Collection
from hashlib import sha256
from typing import TypedDict

from xledger.commands.adapters import git, git_work
from xledger.commands.adapters.checkout import Checkout, plain
from xledger.commands.adapters.locate import checkout_at
from xledger.commands.services.delivery_branch import delivery_tip
from xledger.commands.work.policy import roadmap_folder
from xledger.commands.work.project import Project
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.paths import LAYOUTS
from xledger.ledger.policy.settings import CHANGE_LOG
from xledger.ledger.review.events import Bound
from xledger.ledger.scope.state import Scope
from xledger.projections.pages.catalog import pages
from xledger.projections.reports.process_cost import METRICS

_BOOKKEEPING_FOLDERS = tuple(f"{each}/" for each in (*LAYOUTS, ".xledger", ".deft", ".deft-cache", "specs/reports"))


class Binding(TypedDict, total=False):
    """The fields that bind an event to the work as it stands: see `Bound`. Outside git it is empty."""

    commit: str
    base: str
    diff: str


def binding(project: Project, ignored: Collection[str]) -> Binding:
    if project.checkout.repository is None:
        project.warn("The project is not in git, so a later change to the work cannot make this stale.")
        return {}
    base = _branch_point(project)
    return {"commit": git.head(project.checkout), "base": base, "diff": _digest(project, base, ignored)}


class Watch:
    """Notes the work before a command reviews or tests it, to tell afterwards what the command judged.

    The command may leave new files behind, such as its own output. If any other file changes, it was not judged.
    """

    def __init__(self, project: Project, ignored: Collection[str]) -> None:
        self._ignored, self._before = ignored, binding(project, ignored)
        self._untracked = git_work.untracked_files(project.checkout) if self._before else set()

    def binding(self, project: Project) -> Binding:
        """The work as it is now or, if it changed while the command ran, as it was before."""
        if not self._before:
            return {}
        new_files = git_work.untracked_files(project.checkout) - self._untracked
        if _digest(project, self._before["base"], {*self._ignored, *new_files}) == self._before["diff"]:
            return binding(project, self._ignored)
        project.warn("The work changed while it was being judged, so the result is stale already.")
        return self._before


def require_work_is_here(project: Project, scope: Scope, bound: Binding) -> None:
    """Refuse to review a checkout that has no changes, if the worktree where the scope was activated has some."""
    repository, worktree = project.checkout.repository, scope.holder and scope.holder.worktree
    if bound.get("diff") or not repository or scope.unproven:  # unproven work was completed there, and merged since
        return
    if not worktree or worktree == project.checkout.root or not os.path.isdir(worktree):
        return
    other = checkout_at(worktree)
    is_same_repository = other.repository and other.repository.common == repository.common
    if is_same_repository and changed(project, git_work.merge_base(other, bound["commit"]), other):
        message = f"Nothing has changed here, and the work on {scope.name} is in {worktree}."
        raise Refusal("other-worktree", message, "Run this there.")


def is_current(project: Project, ignored: Collection[str], payload: Bound) -> bool:
    """Whether the work is as the event found it. A commit, or a rebase that leaves its files alone, is no change."""
    checkout = project.checkout
    if checkout.repository is None or not payload.base:
        return checkout.repository is None and not payload.base
    if git_work.has_object(checkout, payload.base) and _digest(project, payload.base, ignored) == payload.diff:
        return True
    return bool(payload.diff) and _digest(project, _branch_point(project), ignored) == payload.diff


def changed(project: Project, base: str | None = None, checkout: Checkout | None = None) -> list[str]:
    """The files that differ from a commit, by default HEAD. Briefs, pages and other bookkeeping are left out."""
    checkout = checkout or project.checkout
    bookkeeping_files = {*pages(roadmap_folder(project)), CHANGE_LOG, METRICS}
    tracked = git_work.tracked_changes(checkout, base or git_work.head_or_empty_tree(checkout))
    paths = {*tracked, *git_work.untracked_files(checkout)} - bookkeeping_files
    return sorted(path for path in paths if not path.startswith(_BOOKKEEPING_FOLDERS))


def _branch_point(project: Project) -> str:
    """Where HEAD left the delivery branch: the remote's if it has been fetched, or else a local one."""
    remote = delivery_tip(project)
    for branch in (remote, remote.removeprefix("origin/"), "master"):
        if base := git_work.merge_base(project.checkout, branch):
            return base
    return git_work.head_or_empty_tree(project.checkout)


def _digest(project: Project, base: str, ignored: Collection[str]) -> str:
    """A digest of the files that differ from `base`, or an empty string if none does."""
    paths = (path for path in changed(project, base) if path not in ignored)
    entries = [f"{path}\0{_file_digest(project.checkout, path)}" for path in paths]
    return sha256(os.fsencode("\0".join(entries))).hexdigest()[:32] if entries else ""


def _file_digest(checkout: Checkout, path: str) -> str:
    full = checkout.full(path)
    if os.path.islink(full):
        return os.readlink(full)
    if os.path.isdir(full):
        return git_work.submodule_version(checkout, path)
    if not os.path.isfile(full):
        return "deleted"
    with open(full, "rb") as file:
        return sha256(plain(file.read())).hexdigest()
