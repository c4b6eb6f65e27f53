"""Running every check of a project's health, and recovering a damaged database."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services import health
from xledger.commands.services.delivery import ignored_files
from xledger.commands.services.hosts import hook_settings, hook_status
from xledger.commands.services.reports.attention import attention, pointer
from xledger.commands.services.results import Check
from xledger.commands.services.service import service
from xledger.commands.work import damage
from xledger.commands.work.open import locked, opened, read
from xledger.ledger.errors import command
from xledger.ledger.store import log
from xledger.ledger.wording import counted

_FIX = "doctor --fix"
_LOST = (
    "leases and rituals, grants and the UAT lock, handoff tokens, escalations, ordered plans, cost, "
    "and any event that has no event file"
)
_AFTER_LOSS = "Start each session again, and have a person grant and lock again. With a hub: xledger ledger:sync"


@service
def doctor(caller: Caller) -> list[Check]:
    """Check the store, the checkout, what git hides, and the hooks. A fault is a result, and is not raised."""
    with read(caller) as project:
        checks = [
            *health.store(project, thorough=True),
            *health.checkout(project, thorough=True),
            *ignored_files.hidden(caller.checkout),
        ]
        hooks = list(hook_status.checks(project, live=True))
        session = hooks and hook_status.of_calling_session(project, "error")
    if any(each.name == hook_status.name_of("codex") and each.facts for each in hooks):
        hooks += (Check("sandbox (codex)", "ok", each) for each in hook_settings.codex_sandbox_advice(caller.checkout))
    checks += (hooks or [hook_status.NOWHERE]) + ([session] if session else [])
    # A store that is damaged may not be able to answer, and has to be mended first anyway.
    is_sound = not any(each.name == "store" and each.level == "error" for each in checks)
    if is_sound and (told := pointer(attention(caller._replace(warn=lambda warning: None), limit=0))):
        checks.append(Check("attention", "warning", told, command("attention")))
    return checks


@service
def recover(caller: Caller) -> list[Check]:
    """If the database is damaged, set it aside and make a new one from the event files. Returns what was done."""
    if (kept := damage.set_aside_if_damaged(caller, _FIX)) is None:
        return []
    caller.warn(f"The damaged ledger is kept as {kept}.")  # a warning is shown even if the rest fails
    for checkout in damage.worktrees(caller.checkout):
        with opened(caller._replace(checkout=checkout), _FIX) as project, locked(project):
            damage.keep_in_view(project)
    with opened(caller, _FIX) as project:
        events = log.count(project.db)
    if events:
        done = f"rebuilt {counted(events, 'event')} from the event files in this repository's worktrees"
        rebuilt = Check("recovery", "ok", f"{done}; another branch adds its own when it is checked out")
    else:
        fix = "Restore the event files from git, or the ledger from a backup."
        rebuilt = Check("recovery", "error", "none of the event files could be used, so the ledger is empty", fix)
    return [rebuilt, Check("recovery", "warning", f"what only {kept} held is lost: {_LOST}", _AFTER_LOSS)]
