"""One run of a verb: who is calling, from where, and the ways in to the ledger."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from xledger.commands.adapters import identity
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.locate import locate
from xledger.commands.work.changes import Changes
from xledger.commands.work.local import leases
from xledger.commands.work.open import has_ledger, opened, writing
from xledger.commands.work.project import Project
from xledger.ledger.authority.persons import OPERATOR
from xledger.ledger.errors import GateRefusal, LedgerError
from xledger.ledger.formats.paths import LAYOUTS
from xledger.projections import tables

if TYPE_CHECKING:
    from xledger.commands.old.acts import Acts
    from xledger.commands.work.replication.hub import Link
    from xledger.commands.work.tracked.briefs import Briefs


class Call:
    def __init__(
        self, project_root: str | None = None, actor: str | None = None, session: str | None = None, verb: str = ""
    ) -> None:
        self.warnings: list[str] = []
        self.offline = False
        self.as_json = False
        self.claimed = False
        """Whether the verb is only for the writer of a claimed scope."""
        self.writer_token: str | None = None
        self._project_root = project_root
        self._actor = actor
        self._session = session
        self._verb = verb

    @cached_property
    def checkout(self) -> Checkout:
        return locate(self._project_root)

    @property
    def session(self) -> str | None:
        found = identity.presented(self._session)
        return found.session if found else None

    @property
    def actor(self) -> str:
        return self._actor or self.session or OPERATOR

    def flags(self) -> list[str]:
        """What another command needs to be run as this one was."""
        given = {"--actor": self._actor, "--session-id": self._session, "--project-root": self._project_root}
        return [f"{flag}={value}" for flag, value in given.items() if value]

    def claim_identity(self) -> identity.Identity:
        """Settle who is claiming a lease. The rest of the call acts as that session."""
        found = identity.claimant(self._session)
        if found.provenance == "host" and self.session != found.session:
            self.warnings.append(
                f"The host's session {found.session} claims the lease. Unset DEFT_SESSION_ID, which differs."
            )
        self._session = found.session
        return found

    def announce(self, owner: identity.Identity) -> str:
        """The last line of a claim. An id that was made up is of no use until the caller keeps it."""
        line = f"DEFT_SESSION_ID={owner.session}"
        if owner.provenance == "minted":
            self.warnings.append(f"This session's id was made up, and your next commands need it: export {line}")
        return line

    @contextmanager
    def reading(self) -> Iterator[Project]:
        with opened(self.checkout, self.warnings) as project:
            yield project

    @contextmanager
    def report(self, as_of: str | None, *, or_blank: bool = False) -> Iterator[Project]:
        """Read the tables as they stand, or as they stood. `or_blank` answers with zeros where there is no project."""
        if or_blank and not has_ledger(self.checkout) and not any(map(self.checkout.stat, LAYOUTS)):
            from xledger.commands.work.maintenance import blank_project

            with blank_project(self.checkout, self.warnings) as project:
                yield project
            return
        with self.reading() as project:
            if as_of is None:
                from xledger.commands.work.tracked import scan

                scan.warn(project)
            with tables.as_of(project.db, as_of):
                yield project

    @contextmanager
    def work(
        self, *, dry_run: bool = False, create: bool = False, repair: bool = False, carried: bool = False
    ) -> Iterator[Changes]:
        """The unit of work. It commits unless the block raises or this is a dry run.

        Work that may record `carried` events is decided under the hub's lock, where there is a hub.
        """
        with (
            opened(self.checkout, self.warnings, create=create, repair=repair) as project,
            project.write_lock() if dry_run else writing(project),
            self._link(project) if carried and not dry_run else nullcontext() as link,
        ):
            work = Changes(project, self.actor, self.session)
            work.push = link.push if link else None
            try:
                yield work
            except GateRefusal as refusal:
                if not dry_run:
                    self._count(project, refusal)
                raise
            if not dry_run:
                work.commit()

    @contextmanager
    def briefs(self, *, dry_run: bool = False, create: bool = False) -> Iterator["Briefs"]:
        """A unit of work on briefs, which tells the user of the outside edits that it recorded on the way."""
        from xledger.commands.work.tracked.briefs import Briefs

        with self.work(dry_run=dry_run, create=create, carried=True) as work:
            briefs = Briefs(work)
            yield briefs
        if not dry_run:
            self.warnings += [f"Recorded an outside change. {state}" for state in briefs.recorded]

    @contextmanager
    def scopes(self, *, dry_run: bool = False) -> Iterator["Briefs"]:
        """As `briefs`, for a verb that a stranger to the worktree's lease may not run."""
        with self.briefs(dry_run=dry_run) as briefs:
            leases.admit(briefs.work, self.session)
            yield briefs

    @contextmanager
    def acts(self, *, dry_run: bool = False) -> Iterator["Acts"]:
        """As `scopes`, with the gates that look beyond one scope."""
        from xledger.commands.old.acts import Acts

        with self.scopes(dry_run=dry_run) as briefs:
            yield Acts(briefs, self)

    @contextmanager
    def judging(self) -> Iterator["Acts"]:
        """The gates, for a verb that records nothing and so needs no lease."""
        from xledger.commands.old.acts import Acts

        with self.briefs(dry_run=True) as briefs:
            yield Acts(briefs, self)

    def _link(self, project: Project) -> AbstractContextManager["Link | None"]:
        if self.offline or not os.environ.get("XLEDGER_HUB"):
            return nullcontext()
        from xledger.commands.work.replication.hub import linked

        return linked(project)

    def _count(self, project: Project, refusal: GateRefusal) -> None:
        from xledger.commands.work.local import local_events
        from xledger.ledger.signal.events import Refused

        with suppress(LedgerError):
            work = Changes(project, self.actor, self.session)
            local_events.signal(work, Refused(refusal.code, self._verb))
            work.commit()
