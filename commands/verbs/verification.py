"""Verifying the ledger."""

from commands.call import Call
from commands.output import Reply, counted
from commands.verb import verb
from ledger.errors import Refusal, command
from ledger.store import integrity, log
from projections import tables

_SHOWN = 10


@verb("ledger:verify")
def verify(call: Call) -> Reply:
    """Rehash the log, and compare the read tables with a replay.

    To check the files, use ledger:rebuild --check.
    """
    with call.reading() as project, tables.viewing(project.db, ()):
        db, restore = project.db, "Restore the ledger from a backup."
        if fault := integrity.first_fault(db):
            message = f"Event {fault.event} at position {fault.position} fails: {fault.cause}."
            raise Refusal("log-altered", message, restore, event=fault.event, position=fault.position)
        if missing := integrity.missing_triggers(db):
            raise Refusal("log-unprotected", f"Someone removed the trigger {', '.join(missing)}.", restore)
        if found := tables.differences(db):
            message = "\n  ".join(
                [f"The read tables differ from a replay in {counted(len(found), 'place')}:", *found[:_SHOWN]]
            )
            raise Refusal("tables-differ", message, command("ledger:rebuild"), differences=found)
        events = log.count(db)
    return Reply(
        {"ok": True, "events": events}, f"OK: {counted(events, 'event')} verified; the read tables match a replay."
    )
