"""The work that a review or an acceptance run was about: what differs from the delivery branch, committed or not."""

import os
from collections.abc import Collection
from hashlib import sha256
from typing import TypedDict

from xledger.commands.adapters import git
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

_LEDGERS_FOLDERS = tuple(f"{each}/" for each in (*LAYOUTS, ".xledger", ".deft", ".deft-cache", "specs/reports"))


class Binding(TypedDict, total=False):
    commit: str
    base: str
    diff: str


def binding(project: Project, ignored: Collection[str]) -> Binding:
    if project.checkout.repository is None:
        project.warn("The project is not in git, so a later change to the work cannot make this stale.")
        return {}
    base = _base(project)
    return {"commit": git.head(project.checkout), "base": base, "diff": _digest(project, base, ignored)}


class Watch:
    """Made before a command that judges the work. It may leave new files, but what it changes it has not judged."""

    def __init__(self, project: Project, ignored: Collection[str]) -> None:
        self._ignored, self._before = ignored, binding(project, ignored)
        self._untracked = _untracked(project.checkout) if self._before else set()

    def binding(self, project: Project) -> Binding:
        if not self._before:
            return {}
        new = _untracked(project.checkout) - self._untracked
        if _digest(project, self._before["base"], {*self._ignored, *new}) == self._before["diff"]:
            return binding(project, self._ignored)
        project.warn("The work changed while it was being judged, so the result is stale already.")
        return self._before


def require_the_work(project: Project, scope: Scope, bound: Binding) -> None:
    """A checkout with no changes must not stand in for the worktree that has them."""
    repository, where = project.checkout.repository, scope.holder and scope.holder.worktree
    if bound.get("diff") or not (repository and where and os.path.isdir(where)) or where == project.checkout.root:
        return
    other = checkout_at(where)
    is_sibling = other.repository and other.repository.common == repository.common
    if is_sibling and changed(project, git.line(other, "merge-base", "HEAD", bound["commit"]), other):
        message = f"Nothing has changed here, and the work on {scope.name} is in {where}."
        raise Refusal("other-worktree", message, "Run this there.")


def is_current(project: Project, ignored: Collection[str], payload: Bound) -> bool:
    """Committing the work keeps it current, and so does a rebase that leaves its files as they were."""
    checkout = project.checkout
    if checkout.repository is None or not payload.base:
        return checkout.repository is None and not payload.base
    is_here = payload.base.isalnum() and git.ask(checkout, "cat-file", "-e", payload.base) is not None
    if is_here and _digest(project, payload.base, ignored) == payload.diff:
        return True
    return bool(payload.diff) and _digest(project, _base(project), ignored) == payload.diff


def changed(project: Project, base: str | None = None, checkout: Checkout | None = None) -> list[str]:
    """The files that differ from a commit, by default HEAD, but for those that keeping the ledger changes."""
    checkout, ledgers = checkout or project.checkout, {*pages(roadmap_folder(project)), CHANGE_LOG, METRICS}
    base = base or _head_or_nothing(checkout)
    tracked = git.paths(checkout, "diff", "--name-only", "--no-renames", "--relative", "-z", base, "--")
    return sorted(path for path in {*tracked, *_untracked(checkout)} - ledgers if not path.startswith(_LEDGERS_FOLDERS))


def _untracked(checkout: Checkout) -> set[str]:
    return set(git.paths(checkout, "ls-files", "--others", "--exclude-standard", "-z"))


def _head_or_nothing(checkout: Checkout) -> str:
    return git.commit(checkout, "HEAD") or git.line(checkout, "hash-object", "-t", "tree", "--stdin") or "HEAD"


def _base(project: Project) -> str:
    tip = delivery_tip(project)
    bases = (git.line(project.checkout, "merge-base", "--", "HEAD", each) for each in (tip, tip[7:], "master"))
    return next(filter(None, bases), None) or _head_or_nothing(project.checkout)


def _digest(project: Project, base: str, ignored: Collection[str]) -> str:
    """Empty where nothing differs."""
    lines = [f"{path}\0{_content(project.checkout, path)}" for path in changed(project, base) if path not in ignored]
    return sha256(os.fsencode("\0".join(lines))).hexdigest()[:32] if lines else ""


def _content(checkout: Checkout, path: str) -> str:
    full = checkout.full(path)
    if os.path.islink(full):
        return os.readlink(full)
    if os.path.isdir(full):  # a submodule
        return git.line(checkout._replace(root=full), "describe", "--always", "--dirty", "--abbrev=40") or ""
    if not os.path.isfile(full):
        return "deleted"
    with open(full, "rb") as file:
        return sha256(plain(file.read())).hexdigest()
