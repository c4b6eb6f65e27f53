"""Telling what a command that reviews or tests the work has judged, and what it has left behind."""

from collections.abc import Collection

from xledger.commands.services.work_digest import Binding, Work
from xledger.commands.work.project import Project
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.review.events import Review

_LEFTOVERS_KEPT = 200
"""Further files that a run leaves count as work."""


class Watched(NamedTuple):
    binding: Binding
    """The work as it is now or, if it was `altered`, as it was before."""
    leftovers: tuple[tuple[str, str], ...] = ()
    altered: tuple[str, ...] = ()
    """The files of the work that changed while the command ran, so that it is unknown which text it saw."""


class Watch:
    """Notes the work before a command reviews or tests it, to tell afterwards what the command judged."""

    def __init__(self, project: Project, review: Review) -> None:
        work = Work(project)
        self._review, self.before = review, work.binding(review)
        self.files = work.files(work.base) if self.before else {}

    def after_review(self, project: Project) -> Binding:
        """A reviewer may leave new files behind. If any other file changes, it was not reviewed."""
        watched = self._after(project, (), 0)
        if watched.altered:
            project.warn("The work changed while it was being judged, so the result is stale already.")
        return watched.binding

    def after_run(self, project: Project, reports: Collection[str] = ()) -> Watched:
        """A test may leave new files, and write again its `reports` and what earlier runs have left.

        Any other untracked file that changes may be someone's edit, so this run does not count. But it may be the
        output of a run that nobody watched, so the next one may write it.
        """
        return self._after(project, {*reports, *(path for path, _ in self._review.leftovers)}, _LEFTOVERS_KEPT)

    def _after(self, project: Project, outputs: Collection[str], kept: int) -> Watched:
        if not self.before:
            return Watched({})
        work = Work(project, self.before["base"])
        files = work.files(work.base)
        touched = sorted({path for path, _ in files.items() ^ self.files.items()} - self._review.reports)
        left = [path for path in touched if path in outputs or path in work.untracked]
        leftovers = tuple((path, files[path]) for path in left if path in files and path.isprintable())[:kept]
        if altered := tuple(p for p in touched if p not in outputs and (p in self.files or p not in work.untracked)):
            return Watched(self.before, leftovers, altered)
        return Watched(work.binding(self._review._replace(leftovers=self._review.leftovers | {*leftovers})), leftovers)
