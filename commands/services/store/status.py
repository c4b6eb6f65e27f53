"""Reading every tracked file and comparing it with the ledger. Nothing is recorded."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import service
from xledger.commands.services.store import file_states
from xledger.commands.work import scan
from xledger.commands.work.file_state import UNRECORDED, FileState
from xledger.commands.work.in_doubt import InDoubt
from xledger.commands.work.local import deft_files
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import FOLDERS
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store import log
from xledger.ledger.store.kinds import is_brief
from xledger.ledger.wording import counted
from xledger.projections import tables
from xledger.projections.read import scopes


class Status(NamedTuple):
    project_root: str
    database: str
    events: int
    folder_totals: dict[str, int]
    conflicts: list[str]
    """The names of the scopes and documents that have one."""
    files: list[FileState]
    """Those that differ from the ledger."""

    @property
    def scopes(self) -> int:
        return sum(self.folder_totals.values())

    def as_json(self) -> Object:
        return {
            "project_root": self.project_root,
            "database": self.database,
            "events": self.events,
            "scopes": self.scopes,
            "folder_totals": self.folder_totals,
            "conflicts": self.conflicts,
            **file_states.with_counts(self.files),
        }


class FilesChecked(NamedTuple):
    files: list[FileState]
    """Those that differ from the ledger in a way that passes the check."""

    def as_json(self) -> Object:
        return {"ok": True, **file_states.with_counts(self.files)}


@service
def status(caller: Caller, as_of: str | None = None) -> Status:
    """The ledger's totals, and the files that differ from it. With `as_of`, no files are compared."""
    with preview(caller) as work:
        if as_of:
            files, events = [], sum(1 for _ in log.matching(work.db, log.Filter(until=as_of)))
        else:
            files, events = _differing_files(work), log.count(work.db)
        with tables.as_of(work.db, as_of, work.project.shelved):
            totals = scopes.folder_totals(work.db)
            conflicts = [stream.name for stream in scan.conflicted(work, as_of)]
    return Status(caller.checkout.root, caller.checkout.database, events, totals, conflicts, files)


@service
def check_files(caller: Caller, *, latest: bool = False, part: InDoubt | None = None) -> FilesChecked:
    """Refuse unless the ledger holds every source file. With `latest`, a file that is behind the ledger fails too."""
    with preview(caller) as work:
        files = _differing_among(work, part) if part else _differing_files(work)
    allowed = ("stale",) if latest else ("stale", "behind")
    if failing := [file for file in files if file.state not in allowed]:
        heading = f"The ledger does not match {counted(len(failing), 'file')}:"
        message = "\n".join([heading, *file_states.listing(failing)])
        only_unrecorded = all(file.state in UNRECORDED for file in failing)
        fix = command("ledger:record") if only_unrecorded else "\n".join(file_states.remedies(failing))
        raise Refusal("files-differ", message, fix, **file_states.with_counts(files))
    return FilesChecked(files)


def _differing_files(work: UnitOfWork) -> list[FileState]:
    since = scan.started()
    briefs = scan.states(work, scan.full_scan(work))
    scan.mark_checked(work.project, FOLDERS, since, briefs)
    others = scan.of_text_files(work) + scan.of_event_files(work.project) + scan.of_gaps(work)
    return briefs + others + deft_files.stale(work)


def _differing_among(work: UnitOfWork, part: InDoubt) -> list[FileState]:
    briefs = scan.states(work, scan.with_those_unsettled(work, filter(is_brief, part.streams)))
    return briefs + scan.of_text_files(work) + scan.of_event_files(work.project, part.event_files) + scan.of_gaps(work)
