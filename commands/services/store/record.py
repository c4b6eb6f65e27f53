"""Recording every change that people have made to the tracked files by hand."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import service
from xledger.commands.services.store import file_states
from xledger.commands.services.triage import decision_log
from xledger.commands.work import scan
from xledger.commands.work.file_state import FileState
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import FOLDERS
from xledger.ledger.named_tuple import NamedTuple

_CANNOT_BE_RECORDED = ("missing", "unreadable", "waiting")


class EditsRecorded(NamedTuple):
    events: int
    recorded: list[FileState]
    left: list[FileState]
    """The files that could not be recorded."""

    @property
    def ok(self) -> bool:
        """A missing file is no failure, since it holds no edit that could be lost."""
        return all(file.state == "missing" for file in self.left)

    def as_json(self) -> Object:
        return {
            "events": self.events,
            "recorded": file_states.as_json(self.recorded),
            "left": file_states.as_json(self.left),
        }


@service
def record_edits(caller: Caller) -> EditsRecorded:
    with write(caller, "ledger:record", warn_of_edits=False) as work:
        since = scan.started()
        names = scan.full_scan(work)
        left = [file for file in scan.states(work, names) if file.state in _CANNOT_BE_RECORDED]
        for name in names:
            work.briefs.record_edits(name)
        left += record_other_edits(work)
        work.after_commit.append(lambda: scan.mark_checked(work.project, FOLDERS, since, left))
    return EditsRecorded(len(work.events), work.outside_edits, left)


def record_other_edits(work: UnitOfWork) -> list[FileState]:
    """Record edits to the text files and to the triage log. Returns the files that cannot be recorded."""
    left = [file for file in scan.of_text_files(work) if file.state in _CANNOT_BE_RECORDED]
    for name in work.text_files.names():
        work.text_files.record_edits(name)
    decision_log.adopt(work)
    return left
