"""Proving that history is as it was written."""

import os
from typing import BinaryIO

import click

from xledger.commands.adapters.checkout import plain
from xledger.commands.cli.options import key_option
from xledger.commands.cli.out_files import created, new_file
from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.commands.services import signatures
from xledger.commands.work.project import Project
from xledger.commands.work.tracked import scan
from xledger.ledger.authority.persons import signature_standing
from xledger.ledger.errors import Refusal, command
from xledger.ledger.store import checkpoint, integrity, log
from xledger.ledger.wording import counted
from xledger.projections import tables

_SHOWN = 10
_RESTORE = "Restore the ledger from a backup, a clone or the hub."


@verb("ledger:verify")
@click.option("--checkpoint", "file", type=click.File("rb"), help="Also check that the log holds all of a checkpoint.")
@click.option(
    "--allowed-signers", "signers", type=click.Path(exists=True), help="Who may have signed it, if not as in policy."
)
def verify(call: Call, file: BinaryIO | None, signers: str | None) -> Reply:
    """Rehash the log and the event files, and compare the read tables with a replay.

    To check the briefs, use ledger:rebuild --check.
    """
    with call.reading() as project:
        signers = signers or (signatures.allowed_signers(project) if file else None)
        with tables.viewing(project.db, ()):
            _require_sound_log(project)
            signer, whole = _require_checkpoint(project, file, signers) if file else (None, False)
            _require_sound_tables(project)
            scan.require_whole_history(project)
            events = log.count(project.db)
    lines = [f"OK: {counted(events, 'event')} verified; the read tables match a replay."]
    data: dict[str, object] = {"ok": True, "events": events}
    if file:
        lines.append(f"The log holds every head of the checkpoint ({signature_standing(signer)}).")
        lines += ["Local streams were not checked: the checkpoint is of another database."] * (not whole)
        data |= {"signed_by": signer or None, "local_checked": whole}
    return Reply(data, "\n".join(lines))


def _require_sound_log(project: Project) -> None:
    if fault := integrity.first_fault(project.db) or integrity.first_misplaced(project.db):
        message = f"Event {fault.event} at position {fault.position} fails: {fault.cause}."
        raise Refusal("log-altered", message, _RESTORE, event=fault.event, position=fault.position)


def _require_sound_tables(project: Project) -> None:
    if found := tables.differences(project.db):
        message = "\n  ".join(
            [f"The read tables differ from a replay in {counted(len(found), 'place')}:", *found[:_SHOWN]]
        )
        raise Refusal("tables-differ", message, command("ledger:rebuild"), differences=found)
    if missing := integrity.missing_triggers(project.db):
        raise Refusal("log-unprotected", f"Someone removed or changed the trigger {', '.join(missing)}.", _RESTORE)


def _require_checkpoint(project: Project, file: BinaryIO, signers: str | None) -> tuple[str | None, bool]:
    """Returns who signed it, and whether it covers the local streams too."""
    content, signer = plain(file.read()), None
    if os.path.exists(path := f"{file.name}.sig"):
        with open(path, encoding="utf-8-sig", errors="replace") as signature:
            signer = signatures.signer(content, signature.read(), signatures.CHECKPOINT, signers)
    if signer is None and (signers or os.path.exists(path)):
        message = f"{path} is not {'an allowed signer' if signers else 'anyone'}'s signature of {file.name}."
        raise Refusal("bad-signature", message, "Get the checkpoint and its signature from where they are kept.")
    taken = checkpoint.parse(content)
    if missing := checkpoint.missing(project.db, taken):
        (name, head), more = missing[0], f", and {len(missing) - 1} more heads" * (len(missing) > 1)
        message = f"The log lacks event {head} of {name}{more}: it was cut or rewritten, or this clone is behind."
        raise Refusal("checkpoint-missed", message, f"Pull. If that does not help: {_RESTORE}", event=head, stream=name)
    if not checkpoint.is_continued(project.db, project.instance, taken):
        message = f"The first {taken.local.position} rows of the log are not those of the checkpoint."
        raise Refusal("checkpoint-missed", message, _RESTORE)
    return signer, taken.local.instance == project.instance


@verb("ledger:checkpoint", "--out checkpoint.json --key ~/.ssh/id_ed25519")
@click.option("--out", required=True, metavar="FILE", help="A new file. The signature goes beside it, in FILE.sig.")
@key_option
def take_checkpoint(call: Call, out: str, key: str | None) -> Reply:
    """Write down the heads of this checkout's history, to be kept elsewhere. It records nothing."""
    paths = [new_file(out), *([new_file(f"{out}.sig")] if key else [])]
    with call.work(dry_run=True) as work:
        _require_sound_log(work.project)
        briefs = work.briefs
        taken = checkpoint.take(
            work.db,
            work.project.instance,
            {name: briefs.work.in_checkout(name).heads for name in briefs.work.lagging(bool)},
        )
    contents = [
        taken.content(),
        *([signatures.sign(taken.content(), key, signatures.CHECKPOINT).encode()] if key else []),
    ]
    for path, content in zip(paths, contents, strict=True):
        with created(path) as file:
            file.write(content)
    data = {"out": out, "streams": len(taken.heads), "signed": bool(key)}
    return Reply(data, f"Wrote the heads of {counted(len(taken.heads), 'stream')} to {' and '.join(paths)}")
