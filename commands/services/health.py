"""The checks of the store and of the checkout, which `doctor` and the session ritual share."""

from collections.abc import Iterator

from xledger.commands.adapters import git_file_status
from xledger.commands.services.results import Check
from xledger.commands.work import scan
from xledger.commands.work.file_state import ANCESTOR_FIX, REFUSED_FIX, UNRECORDED, FileState
from xledger.commands.work.policy import current_settings
from xledger.commands.work.project import Project
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import command
from xledger.ledger.store import database, integrity, log
from xledger.ledger.wording import first_few

_RESTORE = "Restore the ledger from a backup."


def store(project: Project, *, thorough: bool) -> Iterator[Check]:
    """Check that the ledger can be written and is still append-only. A thorough check also rehashes the whole log."""
    if not project.writable:
        yield Check("store", "error", "the ledger cannot be written", f"Allow writes to {project.checkout.home}.")
    if thorough and (cause := database.first_damage(project.db)):
        yield Check("store", "error", f"the database is damaged: {cause}", database.DAMAGED_FIX)
    elif missing := integrity.missing_triggers(project.db):
        yield Check("store", "error", f"the trigger {', '.join(missing)} has been removed", _RESTORE)
    elif thorough and (fault := integrity.first_fault(project.db)):
        yield Check("store", "error", f"event {fault.event} fails: {fault.cause}", database.DAMAGED_FIX)
    else:
        yield Check("store", "ok", f"{log.count(project.db)} events in {project.checkout.database}")


def checkout(project: Project, *, thorough: bool) -> Iterator[Check]:
    """Check the tracked files, the policy, and that git ignores `.deft/`. A thorough check reads every file."""
    yield from _files(project, thorough=thorough)
    for setting in current_settings(project).values():
        if setting.problem:
            yield Check("policy", "warning", setting.problem, command("policy:set", "FIELD", "VALUE"))
    if project.checkout.repository and not git_file_status.is_ignored(project.checkout, ".deft/occupancy.json"):
        yield Check("checkout", "warning", "git does not ignore .deft/, which holds session ids", command("init"))


def _files(project: Project, *, thorough: bool) -> Iterator[Check]:
    with project.steady():
        work = UnitOfWork(project)
        differing = _differing_files(work, thorough=thorough)
        conflicted = [stream.name for stream in scan.conflicted(work)] if thorough else []
    # A bad file stops only its own scope, so it fails `doctor` but never keeps a session from starting.
    fault_level = "error" if thorough else "warning"
    for states, level, fix in (
        (("unreadable",), fault_level, "Correct the file, or set it aside: xledger ledger:rebuild --force"),
        (("waiting",), fault_level, ANCESTOR_FIX),
        (("refused",), fault_level, REFUSED_FIX),
        (("missing",), fault_level, command("ledger:rebuild")),
        (UNRECORDED, "warning", command("ledger:record")),
    ):
        if files := [file for file in differing if file.state in states]:
            yield Check("checkout", level, ", ".join(first_few(files, 1)), fix)
    if not (differing or conflicted):
        yield Check("checkout", "ok", "the briefs match the ledger")
    if conflicted:
        yield Check("checkout", fault_level, f"{', '.join(conflicted)} in conflict", command("ledger:conflicts"))


def _differing_files(work: UnitOfWork, *, thorough: bool) -> list[FileState]:
    """Files that are only behind the ledger are left out, since that is normal on a branch."""
    if thorough:
        files = scan.states(work, scan.full_scan(work)) + scan.of_text_files(work) + scan.of_event_files(work.project)
    else:
        files = scan.quick_scan(work)
    return [file for file in files if file.state != "behind"]
