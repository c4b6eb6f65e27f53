"""Opening a ledger for a report, which reads the tables as they are now or as they were at some time."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from xledger.commands.adapters.caller import Caller
from xledger.commands.work import scan
from xledger.commands.work.open import has_ledger, read
from xledger.commands.work.policy import keeps_event_files
from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.standing.shelved import hide_elsewhere
from xledger.ledger.formats.paths import LAYOUTS
from xledger.projections import tables
from xledger.projections.read import scopes


@contextmanager
def report(caller: Caller, as_of: str | None, *, or_blank: bool = False, here: bool = False) -> Iterator[Project]:
    """A report of the present warns of files that differ from the ledger.

    With `or_blank`, a folder that holds no project at all reads as an empty ledger.
    `here` leaves out the work that is elsewhere.
    """
    if or_blank and not has_ledger(caller.checkout) and not any(map(caller.checkout.stat, LAYOUTS)):
        from xledger.commands.work.maintenance import blank_project

        with closing(blank_project(caller)) as project:
            yield project
        return
    with read(caller) as project:
        if as_of is None:
            scan.warn(project)
        if here:
            hide_elsewhere(project)
        elif as_of is None:
            _show_what_is_removed_only_elsewhere(project)
        with tables.as_of(project.db, as_of, project.shelved):
            yield project


def _show_what_is_removed_only_elsewhere(project: Project) -> None:
    """The read tables have no row for a removed scope, but its brief is here until the removal is merged."""
    for name in checkout_events.lagging(project) if keeps_event_files(project) else ():
        if "/" not in name and not scopes.folder_of(project.db, scopes.now_named(project.db, name)):
            here = project.stream(name).without(checkout_events.lacking(project, name))
            if here.state:
                tables.lay_over(project.db, [(name, tables.rows_of(here))])
