"""Telling whether the work has changed since it was reviewed or tested.

The work is every file that differs from the delivery branch, committed or not. A review or a run records a digest of
those files. Review reports are no part of the work. Nor is a file that a run has left, unless it has been changed
and git tracks it.
"""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, cached_property, partial
from hashlib import sha256
from typing import TypedDict

from xledger.commands.adapters import git, git_delivery, git_sparse, git_work
from xledger.commands.adapters.checkout import Checkout, plain
from xledger.commands.adapters.locate import checkout_at
from xledger.commands.services.delivery_branch import delivery_tip
from xledger.commands.work.policy import roadmap_folder
from xledger.commands.work.project import Project
from xledger.ledger.errors import Refusal
from xledger.ledger.formats import cohorte_spec
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.formats.paths import LAYOUTS
from xledger.ledger.policy.settings import CHANGE_LOG
from xledger.ledger.review.events import Bound, Review, ReviewRecorded
from xledger.ledger.scope.state import Scope
from xledger.projections.pages.catalog import pages
from xledger.projections.reports.process_cost import METRICS

_LARGE_FOLDERS = tuple(f"{each}/" for each in (*LAYOUTS, ".xledger"))
"""They grow with the project's history, so git is spared looking into them."""
_BOOKKEEPING_FOLDERS = (*_LARGE_FOLDERS, ".deft/", ".deft-cache/", "specs/reports/")
RECORDS = (".json", ".jsonl", ".md", ".log", ".gitkeep", ".xledger/.gitattributes")
"""How the files end that xledger keeps beside the work. `check` judges those."""
_LANDED_COMMITS = 10

Files = dict[str, str]
"""The digest of each file that differs from a commit, by its path, in order."""


class Binding(TypedDict, total=False):
    """The fields that bind an event to the work as it stands: see `Bound`. Outside git it is empty."""

    commit: str
    base: str
    diff: str


class Work:
    """The work in a checkout at one moment. Git is asked only once for each base.

    `base` is the commit that the work is compared with, if not the one where it left the delivery branch.
    """

    def __init__(self, project: Project, base: str | None = None) -> None:
        self._project, self._checkout, self._given_base = project, project.checkout, base
        self._files: dict[str, Files] = {}

    @cached_property
    def base(self) -> str:
        return self._given_base or _branch_point(self._project)

    @cached_property
    def untracked(self) -> set[str]:
        return git_work.untracked_files(self._checkout, _LARGE_FOLDERS)

    def files(self, base: str) -> Files:
        if base not in self._files:
            self._files[base] = {path: _file_digest(self._checkout, path) for path in changed(self._project, base)}
        return self._files[base]

    def binding(self, review: Review) -> Binding:
        if self._checkout.repository is None:
            self._project.warn("The project is not in git, so a later change to the work cannot make this stale.")
            return {}
        diff = self._digest(self.files(self.base), review.reports, review.leftovers)
        return {"commit": git.head(self._checkout), "base": self.base, "diff": diff}

    def is_current(self, review: Review, judged: Bound) -> bool:
        """Whether the work is as the event found it. A commit, a squash or a rebase alone is no change."""
        if self._checkout.repository is None or not judged.base:
            return self._checkout.repository is None and not judged.base
        return any(self.matches(self.files(base), review, judged) for base in self._bases(judged))

    def matches(self, files: Files, review: Review, judged: Bound) -> bool:
        leftovers = review.leftovers
        if isinstance(judged, ReviewRecorded) and (later := leftovers - review.reviewed_leftovers):
            # What a run has left since the review would ship unreviewed, once it is tracked.
            leftovers = review.reviewed_leftovers | {each for each in later if each[0] in self.untracked}
        return self._digest(files, review.reports, leftovers) == judged.diff

    def _digest(self, files: Files, reports: Collection[str], leftovers: Collection[tuple[str, str]]) -> str:
        """An empty string if there is no work."""
        left_out = {path for path, _ in leftovers if path in files and path in self.untracked}
        left_out |= {path for path in reports if path in files and _is_report(self._checkout, path)}
        entries = ["\0".join(each) for each in files.items() if each[0] not in left_out and each not in leftovers]
        return sha256(os.fsencode("\0".join(entries))).hexdigest()[:32] if entries else ""

    def _bases(self, judged: Bound) -> Iterator[str]:
        if judged.base in self._files or git_work.has_object(self._checkout, judged.base):
            yield judged.base
        if judged.diff:
            yield self.base
            if self.base == git.head(self._checkout):  # it has landed, perhaps on top of other work
                yield from git_work.recent_commits(self._checkout, _LANDED_COMMITS)


def require_work_is_here(project: Project, scope: Scope, bound: Binding) -> None:
    """Refuse to review or test a checkout that has no changes, if the scope's own worktree has some."""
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


def changed(project: Project, base: str | None = None, checkout: Checkout | None = None) -> list[str]:
    """The files that differ from a commit, by default HEAD. Briefs, pages and other bookkeeping are left out."""
    checkout = checkout or project.checkout
    tracked = git_work.tracked_changes(checkout, base or git_work.head_or_empty_tree(checkout), _LARGE_FOLDERS)
    paths = without_bookkeeping(project, {*tracked, *git_work.untracked_files(checkout, _LARGE_FOLDERS)})
    return [
        each for each in paths if not _is_same_spec(checkout, base or "HEAD", each, partial(_file_digest, checkout))
    ]


def landed_as_tested(project: Project, commit: str, review: Review, tested: Sequence[Bound]) -> bool:
    """Whether the commit that landed some work changes exactly what each of these runs saw changed."""
    checkout, work = project.checkout, Work(project)

    @cache
    def digest_of(path: str) -> str:
        content = git_delivery.content_at(checkout, commit, path)
        return _digest_of(path, content)

    @cache
    def files(base: str) -> Files:
        paths = without_bookkeeping(project, git_work.changes_between(checkout, base, commit))
        return {path: digest_of(path) for path in paths if not _is_same_spec(checkout, base, path, digest_of)}

    def bases(judged: Bound) -> Iterator[str]:
        yield f"{commit}^"
        if git_work.has_object(checkout, judged.base):  # it may have landed as several commits
            yield judged.base

    return all(any(work.matches(files(base), review, each) for base in bases(each)) for each in tested)


def without_bookkeeping(project: Project, paths: Collection[str]) -> list[str]:
    bookkeeping_files = {*pages(roadmap_folder(project)), CHANGE_LOG, METRICS}
    return sorted(path for path in {*paths} - bookkeeping_files if not path.startswith(_BOOKKEEPING_FOLDERS))


def _branch_point(project: Project) -> str:
    """Where HEAD left the delivery branch: the remote's if it has been fetched, or else a local one."""
    remote = delivery_tip(project)
    for branch in (remote, remote.removeprefix("origin/"), "master"):
        if base := git_work.merge_base(project.checkout, branch):
            return base
    return git_work.head_or_empty_tree(project.checkout)


def _is_report(checkout: Checkout, path: str) -> bool:
    """Whether the file still holds a review. Otherwise naming any file as a report would take it out of the work."""
    from xledger.ledger.formats import cohorte
    from xledger.ledger.review import reports

    try:
        with open(checkout.full(path), "rb") as file:
            return reports.review(cohorte.decode(file.read(cohorte.MAX_BYTES + 1))).blocking is not None
    except (OSError, Unreadable):
        return False


def _file_digest(checkout: Checkout, path: str) -> str:
    full = checkout.full(path)
    if os.path.islink(full):
        return os.readlink(full)
    if os.path.isdir(full):
        return git_work.submodule_version(checkout, path)
    if not os.path.isfile(full):
        return _digest_of(path, git_sparse.content(checkout, path))
    with open(full, "rb") as file:
        return _digest_of(path, file.read())


def _digest_of(path: str, content: bytes | None) -> str:
    if content is None:
        return "deleted"
    content = plain(content)
    return sha256(cohorte_spec.without_loop_fields(content) if cohorte_spec.is_path(path) else content).hexdigest()


def _is_same_spec(checkout: Checkout, base: str, path: str, digest_now: Callable[[str], str]) -> bool:
    """Whether it is a spec of cohorte's in which only the fields that `drive` keeps have changed."""
    return cohorte_spec.is_path(path) and digest_now(path) == _digest_of(
        path, git_delivery.content_at(checkout, base, path)
    )
