from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import key_option, person_option, reason_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services import project_memory
from xledger.ledger.wording import counted, first_few


@verb("project-memory:reconcile", takes_actor=True)
def reconcile(caller: Caller) -> Reply:
    """Scan the documents that agents work from, and record them as a revision for a person to approve."""
    return _reply(*project_memory.reconcile(caller))


@verb("project-memory:approve", "--confirm", takes_actor=True)
@reason_option
@key_option
@person_option
def approve(caller: Caller, reason: str | None, key: str | None) -> Reply:
    """Approve the documents as they were last scanned. This needs a person, and authorises no task."""
    return _reply(*project_memory.approve(caller, reason, key))


def _reply(scan: project_memory.Scan, changed: bool) -> Reply:
    data = scan.as_json()
    documents = counted(len(data["sources"]), "document")
    lines = ["No-op: " * (not changed) + f"Revision {scan.revision} is {scan.standing}: {documents}."]
    listed = {
        "Changed": scan.changed_files,
        "Both canonical and supporting": data["conflicts"],
        "With no document": data["gaps"],
    }
    lines += (f"  {label}: {', '.join(first_few(names, 20))}" for label, names in listed.items() if names)
    return Reply(data | {"changed": changed}, "\n".join(lines))
