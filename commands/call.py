"""One run of a verb: who is calling, from where, and the ways in to the ledger."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from commands.checkout import Checkout
from commands.locating import locate
from commands.opening import opened
from commands.project import Project
from commands.work import Work
from ledger.store import log
from projections import tables

if TYPE_CHECKING:
    from commands.briefs import Briefs


class Call:
    def __init__(self, project_root: str | None = None, actor: str | None = None) -> None:
        self.warnings: list[str] = []
        self.session = os.environ.get("DEFT_SESSION_ID", "").strip() or None
        self.actor = actor or self.session or "operator"
        self._project_root = project_root

    @cached_property
    def checkout(self) -> Checkout:
        return locate(self._project_root)

    @contextmanager
    def reading(self) -> Iterator[Project]:
        with opened(self.checkout, self.warnings) as project:
            yield project

    @contextmanager
    def report(self, as_of: str | None) -> Iterator[Project]:
        """Read the tables as they stand, or as they stood."""
        with self.reading() as project:
            if as_of is None:
                from commands import drift

                drift.warn(project)
            later = log.streams_after(project.db, as_of) if as_of else []
            with tables.viewing(project.db, (project.stream(name).as_of(as_of) for name in later)):
                yield project

    @contextmanager
    def work(self, *, dry_run: bool = False, create: bool = False, repair: bool = False) -> Iterator[Work]:
        """The unit of work. It commits unless the block raises or this is a dry run."""
        with (
            opened(self.checkout, self.warnings, writing=not dry_run, create=create, repair=repair) as project,
            project.turn(),
        ):
            work = Work(project, self.actor, self.session)
            yield work
            if not dry_run:
                work.commit()

    @contextmanager
    def briefs(self, *, dry_run: bool = False) -> Iterator["Briefs"]:
        """A unit of work on scopes, which tells the user of the outside edits that it recorded on the way."""
        from commands.briefs import Briefs

        with self.work(dry_run=dry_run) as work:
            briefs = Briefs(work)
            yield briefs
        if not dry_run:
            self.warnings += [f"Recorded an outside change. {state}" for state in briefs.recorded]
