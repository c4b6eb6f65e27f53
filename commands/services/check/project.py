"""The part of `check` that looks at the project as a whole, whatever the change holds."""

from collections.abc import Callable, Iterator

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.check import known_sound
from xledger.commands.services.delivery import ignored_files
from xledger.commands.services.delivery.closing_keywords import Allowed, Sources, check_keywords
from xledger.commands.services.delivery.protected_branch import check_branch
from xledger.commands.services.delivery.wip_cap import check_wip_cap
from xledger.commands.services.documents.validation import errors_near, validate
from xledger.commands.services.hosts import hook_status
from xledger.commands.services.project_checks import capacity
from xledger.commands.services.results import Check
from xledger.commands.services.service import service
from xledger.commands.services.store.status import check_files
from xledger.commands.services.store.verify import verify, verify_part
from xledger.commands.services.triage.cache_check import verify_fresh
from xledger.commands.services.triage.closeout import verify_no_orphans
from xledger.commands.work.open import read
from xledger.commands.work.policy import keeps_event_files
from xledger.commands.work.replication import checkout_events
from xledger.ledger.errors import LedgerError, command
from xledger.ledger.store.event_files import FOLDER


def soundness(caller: Caller, commit: str) -> list[Check]:
    """`commit` is where the change left its base."""
    state, part = known_sound.compared(caller, commit)
    found = [
        _asked("ledger", lambda: verify_part(caller, part) if part else verify(caller))
        or Check("ledger", "ok", "no event was altered" + ", among those that no earlier check has read" * bool(part)),
        _asked("files", lambda: check_files(caller, part=part)) or Check("files", "ok", "the ledger holds every brief"),
    ]
    found += _without_event_files(caller)
    errors = errors_near(caller, part.streams) if part else validate(caller).errors
    found += (Check(each.path, "error", each.message, command("xbrief:validate")) for each in errors)
    if state and all(each.level == "ok" for each in found):
        known_sound.note(caller, state)
    return found


@service
def _without_event_files(caller: Caller) -> list[Check]:
    """The other checks go by the database then, but a fresh clone would have no ledger at all."""
    if checkout_events.has_folder(caller.checkout):
        return []
    with read(caller) as project:
        if not keeps_event_files(project):
            return []
    fix = f"Restore it from git, or write it again: {command('ledger:record')}"
    return [Check("files", "error", f"{FOLDER}/ is missing, so no other clone has this history", fix)]


def upkeep(caller: Caller, base_ref: str) -> Iterator[Check]:
    """These only warn. They are about this machine or the whole queue, and say nothing against the change."""
    gates: dict[str, Callable[[], object]] = {
        "branch": lambda: check_branch(caller),
        "issue cache": lambda: verify_fresh(caller, allow_missing=True),
        "WIP cap": lambda: check_wip_cap(caller),
        "capacity": lambda: capacity.verify(caller),
        "orphans": lambda: verify_no_orphans(caller, changed_only=True, base_ref=base_ref, cache_only=True),
        "closing keywords": lambda: check_keywords(caller, Sources(span=f"{base_ref}..HEAD"), Allowed("fp")),
    }
    found = [
        *filter(None, (_asked(name, gate) for name, gate in gates.items())),
        *ignored_files.hidden(caller.checkout),
    ]
    with read(caller) as project:
        found += hook_status.registration_faults(project)
    yield from (each._replace(level="warning") for each in found if each.level != "ok")


def _asked(name: str, gate: Callable[[], object]) -> Check | None:
    try:
        gate()
    except LedgerError as error:
        return Check(name, "error", error.message, error.fix)
    return None
