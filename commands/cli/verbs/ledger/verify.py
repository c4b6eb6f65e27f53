import os
from typing import BinaryIO

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.store import verify as verifying
from xledger.commands.services.store.verify import CheckpointFile
from xledger.ledger.authority.persons import signature_standing
from xledger.ledger.wording import counted


@verb("ledger:verify")
@click.option("--checkpoint", "file", type=click.File("rb"), help="Also check that the log holds all of a checkpoint.")
@click.option(
    "--allowed-signers",
    "signers",
    type=click.Path(exists=True),
    help="The file of keys that may sign the checkpoint, if not the one that policy names.",
)
def verify(caller: Caller, file: BinaryIO | None, signers: str | None) -> Reply:
    """Rehash the log and the event files, and compare the read tables with a replay.

    To check the briefs, use ledger:rebuild --check.
    """
    verified = verifying.verify(caller, _with_signature(file) if file else None, signers)
    lines = [f"OK: {counted(verified.events, 'event')} verified; the read tables match a replay."]
    if match := verified.checkpoint:
        lines.append(f"The log holds every head of the checkpoint ({signature_standing(match.signer)}).")
        if not match.local_checked:
            lines.append("Local streams were not checked: the checkpoint is of another database.")
    return Reply(verified.as_json(), "\n".join(lines))


def _with_signature(file: BinaryIO) -> CheckpointFile:
    """Read the checkpoint, and the signature beside it if there is one."""
    path = f"{file.name}.sig"
    if not os.path.exists(path):
        return CheckpointFile(file.name, file.read())
    with open(path, encoding="utf-8-sig", errors="replace") as signature:
        return CheckpointFile(file.name, file.read(), signature.read())
