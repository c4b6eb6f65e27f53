"""Checks, such as those behind `doctor`."""

from collections.abc import Iterator
from typing import NamedTuple

from xledger.commands.adapters import git
from xledger.commands.cli.output import Reply
from xledger.commands.work.changes import Changes
from xledger.commands.work.policy import current_settings
from xledger.commands.work.project import Project
from xledger.commands.work.tracked import scan
from xledger.commands.work.tracked.briefs import Briefs
from xledger.commands.work.tracked.compare import ANCESTOR_FIX, REFUSED_FIX, UNRECORDED
from xledger.ledger.errors import command
from xledger.ledger.store import integrity, log
from xledger.ledger.wording import first_few

_RESTORE = "Restore the ledger from a backup."


class Check(NamedTuple):
    name: str
    level: str
    """`ok`, `warning` or `error`."""
    message: str
    fix: str | None = None

    def __str__(self) -> str:
        return f"[{self.level}] {self.name}: {self.message}" + (f"\n  Fix: {self.fix}" if self.fix else "")


def verdict(found: list[Check]) -> Reply:
    ok = all(check.level != "error" for check in found)
    return Reply({"ok": ok, "checks": [check._asdict() for check in found]}, "\n".join(map(str, found)), int(not ok))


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
        briefs = Briefs(Changes(project))
        if thorough:
            found = (
                scan.states(briefs, scan.full_scan(briefs)) + scan.of_text_files(briefs) + scan.of_event_files(project)
            )
        else:
            found = scan.quick_scan(briefs)
        found = [state for state in found if state.state != "behind"]
        conflicted = [stream.name for stream in scan.conflicted(briefs)] if thorough else []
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
