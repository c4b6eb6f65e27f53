"""Checks, such as those behind `doctor`."""

from collections.abc import Iterator

from xledger.commands.adapters import git
from xledger.commands.services.results import Check
from xledger.commands.work.policy import current_settings
from xledger.commands.work.project import Project
from xledger.commands.work.tracked import scan
from xledger.commands.work.tracked.compare import ANCESTOR_FIX, REFUSED_FIX, UNRECORDED
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import command
from xledger.ledger.store import integrity, log
from xledger.ledger.wording import first_few

_RESTORE = "Restore the ledger from a backup."


def store(project: Project, *, thorough: bool) -> Iterator[Check]:
    """Only a thorough check reads the whole log."""
    if not project.writable:
        yield Check("store", "error", "the ledger cannot be written", f"Allow writes to {project.checkout.home}.")
    if missing := integrity.missing_triggers(project.db):
        yield Check("store", "error", f"the trigger {', '.join(missing)} has been removed", _RESTORE)
    elif thorough and (fault := integrity.first_fault(project.db)):
        yield Check("store", "error", f"event {fault.event} fails: {fault.cause}", _RESTORE)
    else:
        yield Check("store", "ok", f"{log.count(project.db)} events in {project.checkout.database}")


def checkout(project: Project, *, thorough: bool) -> Iterator[Check]:
    """A bad file stops only its own scope, so it fails a thorough check but never a session's ritual."""
    with project.write_lock():
        briefs = UnitOfWork(project).briefs
        if thorough:
            found = (
                scan.states(briefs.work, scan.full_scan(briefs.work))
                + scan.of_text_files(briefs.work)
                + scan.of_event_files(project)
            )
        else:
            found = scan.quick_scan(briefs.work)
        found = [state for state in found if state.state != "behind"]
        conflicted = [stream.name for stream in scan.conflicted(briefs.work)] if thorough else []
    bad = "error" if thorough else "warning"
    for states, level, fix in (
        (("unreadable",), bad, "Correct the file, or set it aside: xledger ledger:rebuild --force"),
        (("waiting",), bad, ANCESTOR_FIX),
        (("refused",), bad, REFUSED_FIX),
        (("missing",), bad, command("ledger:rebuild")),
        (UNRECORDED, "warning", command("ledger:record")),
    ):
        if alike := [state for state in found if state.state in states]:
            yield Check("checkout", level, ", ".join(first_few(alike, 1)), fix)
    if not (found or conflicted):
        yield Check("checkout", "ok", "the briefs match the ledger")
    if conflicted:
        yield Check("checkout", bad, f"{', '.join(conflicted)} in conflict", command("ledger:conflicts"))
    for setting in current_settings(project).values():
        if setting.problem:
            yield Check("policy", "warning", setting.problem, command("policy:set", "FIELD", "VALUE"))
    if project.checkout.repository and git.ask(project.checkout, "check-ignore", ".deft/occupancy.json") is None:
        yield Check("checkout", "warning", "git does not ignore .deft/, which holds session ids", command("init"))
