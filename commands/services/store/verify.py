"""Proving that history is as it was written: by its hashes, and against a checkpoint that was kept elsewhere."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import plain
from xledger.commands.services import signatures
from xledger.commands.services.service import service
from xledger.commands.work import scan
from xledger.commands.work.in_doubt import InDoubt
from xledger.commands.work.open import read
from xledger.commands.work.project import Project
from xledger.commands.work.write import preview
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store import integrity, log
from xledger.ledger.wording import counted
from xledger.projections import tables

_SHOWN = 10
_RESTORE = "Restore the ledger from a backup, a clone or the hub."


class CheckpointFile(NamedTuple):
    name: str
    """What messages call it."""
    content: bytes
    signature: str | None = None
    """The text of the `.sig` file beside it, if there is one."""


class CheckpointMatch(NamedTuple):
    signer: str | None
    """None unless an allowed signer signed it."""
    local_checked: bool
    """Whether the checkpoint is of this same database, so that it covers the local streams too."""


class Verified(NamedTuple):
    events: int
    checkpoint: CheckpointMatch | None

    def as_json(self) -> Object:
        data: Object = {"ok": True, "events": self.events}
        if self.checkpoint:
            data |= {"signed_by": self.checkpoint.signer, "local_checked": self.checkpoint.local_checked}
        return data


class NewCheckpoint(NamedTuple):
    content: bytes
    signature: str | None
    streams: int
    """How many it has the heads of."""

    def as_json(self) -> Object:
        return {"streams": self.streams, "signed": self.signature is not None}


@service
def verify(caller: Caller, file: CheckpointFile | None = None, signers: str | None = None) -> Verified:
    """Refuse unless the log, the read tables and the event files are sound, and the log holds all of the checkpoint.

    `signers` is the path of an allowed-signers file, to be used in place of the one that policy names.
    """
    with read(caller) as project:
        if file and not signers:
            signers = signatures.allowed_signers(project)
        with tables.viewing(project.db, ()):  # one snapshot, whatever others write meanwhile
            _require_sound_log(project)
            match = _require_checkpoint(project, file, signers) if file else None
            _require_sound_tables(project)
            scan.require_whole_history(project)
            return Verified(log.count(project.db), match)


@service
def verify_part(caller: Caller, part: InDoubt) -> None:
    with read(caller) as project:
        _require_sound_log(project, part.position)
        _require_sound_tables(project, part.streams)
        scan.require_whole_history(project, part.event_files)


@service
def take_checkpoint(caller: Caller, key: str | None = None) -> NewCheckpoint:
    """The heads of this checkout's history, signed if `key` names an SSH key. Nothing is recorded."""
    from xledger.ledger.store import checkpoint

    with preview(caller) as work:
        _require_sound_log(work.project)
        reached = {name: work.in_checkout(name).heads for name in work.lagging(bool)}
        taken = checkpoint.take(work.db, work.project.instance, reached)
    # Signing comes after the read, which may hold the write lock, since the key may ask for its passphrase.
    content = taken.content()
    signature = signatures.sign(content, key, signatures.CHECKPOINT) if key else None
    return NewCheckpoint(content, signature, len(taken.heads))


def _require_sound_log(project: Project, after: int = 0) -> None:
    if fault := integrity.first_fault(project.db, after) or integrity.first_misplaced(project.db, after):
        message = f"Event {fault.event} at position {fault.position} fails: {fault.cause}."
        raise Refusal("log-altered", message, _RESTORE, event=fault.event, position=fault.position)


def _require_sound_tables(project: Project, streams: list[str] | None = None) -> None:
    if differences := tables.differences(project.db, streams):
        heading = f"The read tables differ from a replay in {counted(len(differences), 'place')}:"
        message = "\n  ".join([heading, *differences[:_SHOWN]])
        raise Refusal("tables-differ", message, command("ledger:rebuild"), differences=differences)
    if missing := integrity.missing_triggers(project.db):
        raise Refusal("log-unprotected", f"Someone removed or changed the trigger {', '.join(missing)}.", _RESTORE)


def _require_checkpoint(project: Project, file: CheckpointFile, signers: str | None) -> CheckpointMatch:
    from xledger.ledger.store import checkpoint  # it loads pydantic

    file = file._replace(content=plain(file.content))  # git or an editor may have changed its line ends
    signer = _require_signature(file, signers)
    taken = checkpoint.parse(file.content)
    if missing := checkpoint.missing(project.db, taken):
        name, head = missing[0]
        more = f", and {len(missing) - 1} more heads" if len(missing) > 1 else ""
        message = f"The log lacks event {head} of {name}{more}: it was cut or rewritten, or this clone is behind."
        raise Refusal("checkpoint-missed", message, f"Pull. If that does not help: {_RESTORE}", event=head, stream=name)
    if not checkpoint.is_continued(project.db, project.instance, taken):
        message = f"The first {taken.local.position} rows of the log are not those of the checkpoint."
        raise Refusal("checkpoint-missed", message, _RESTORE)
    return CheckpointMatch(signer, local_checked=taken.local.instance == project.instance)


def _require_signature(file: CheckpointFile, signers: str | None) -> str | None:
    """Returns the allowed signer, if any. With no allowed signers a signature is optional, but must be sound."""
    if file.signature is None and not signers:
        return None
    signer = None
    if file.signature is not None:
        signer = signatures.signer(file.content, file.signature, signatures.CHECKPOINT, signers)
    if signer is None:
        message = f"{file.name}.sig is not {'an allowed signer' if signers else 'anyone'}'s signature of {file.name}."
        raise Refusal("bad-signature", message, "Get the checkpoint and its signature from where they are kept.")
    return signer or None
