"""Finding out whether the database is damaged, and setting it aside so that the event files can make a new one."""

import os
from contextlib import closing, suppress
from itertools import count

from xledger.commands.adapters import clock, git
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.locate import checkout_at
from xledger.commands.work import write_mark
from xledger.commands.work.connect import connected
from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.ledger.errors import BadUsage, LedgerError
from xledger.ledger.store import database, event_files, integrity, origins
from xledger.ledger.store.kinds import kind_of


def set_aside_if_damaged(caller: Caller, verb: str) -> str | None:
    """Returns the damaged file's new path, or None if there is no damage. The next opening makes a new database."""
    checkout = caller.checkout
    if not os.path.exists(checkout.database) or not _damage(caller):
        return None
    if not database.writable(checkout.database):
        raise database.not_writable(checkout.database)
    with closing(Project(caller, verb, writable=True)) as project, project.lock.held(project.holder, "patiently"):
        # Another doctor may have been first.
        if not os.path.exists(checkout.database) or not (cause := _damage(caller)):
            return None
        if not _has_event_files(checkout):
            raise _nothing_to_rebuild_from(checkout, cause)
        return _set_aside(checkout.database)


def worktrees(checkout: Checkout) -> list[Checkout]:
    """The project in each of the repository's worktrees that has event files."""
    if checkout.repository is None:
        return []
    subfolder = os.path.relpath(checkout.root, checkout.repository.top)
    roots = (os.path.realpath(os.path.join(top, subfolder)) for top in git.worktrees(checkout))
    return [checkout_at(root) for root in roots if os.path.isdir(os.path.join(root, event_files.FOLDER))]


def keep_in_view(project: Project) -> None:
    """Let the work in this worktree refuse a second claim again. Nobody knows any more that a verb recorded it."""
    if origin := checkout_events.origin(project, origins.RECOVERY):
        absent = set(checkout_events.absent(project))
        held = [each for each in origins.only_read(project.db) if each.file not in absent]
        # A review is made in a worktree that commits nothing, so the builder's has to be able to bring it along.
        reviews = {each.id for each in held if kind_of(each.stream) == "review"}
        with database.transaction(project.db):
            origins.note(project.db, origin, {each.id for each in held} - reviews)
            origins.note(project.db, origin._replace(via=origins.VERB), reviews)


def _damage(caller: Caller) -> str | None:
    try:
        with connected(caller) as project:
            path, db = project.checkout.database, project.db
            database.is_current(db)  # a newer release's database is not ours to judge
            if cause := database.first_damage(db):
                raise database.damaged(path, cause)
            if database.revision(db) and (fault := integrity.first_fault(db) or integrity.first_misplaced(db)):
                raise database.damaged(path, f"event {fault.event} fails: {fault.cause}")
    except LedgerError as error:
        if error.code == "store-damaged":
            return error.message
        raise
    return None


def _has_event_files(checkout: Checkout) -> bool:
    return any(path.endswith(".jsonl") for path in checkout.walk(event_files.FOLDER))


def _nothing_to_rebuild_from(checkout: Checkout, cause: str) -> LedgerError:
    message = f"{cause} This checkout has no event files to rebuild it from, so it was left as it is."
    fix = (
        "If another worktree has event files, run this there. Or restore the ledger from a backup.\n"
        f"Otherwise move {checkout.database} away. Then xledger ledger:sync brings history back from a hub,\n"
        "or xledger init adopts the briefs without their history."
    )
    return BadUsage("no-event-files", message, fix)


def _set_aside(path: str) -> str:
    stem = f"{path}.damaged-{clock.now():%Y%m%dT%H%M%SZ}"
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    kept = next(name for name in names if not os.path.lexists(name))
    # The journal goes first: SQLite would delete one that it found beside a new database.
    for ending in ("-wal", "-shm", "-journal"):
        with suppress(FileNotFoundError):
            os.rename(path + ending, kept + ending)
    with suppress(FileNotFoundError):
        os.unlink(path + write_mark.ENDING)
    os.rename(path, kept)
    return kept
