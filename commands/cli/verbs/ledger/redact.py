import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT, person_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.store import redact as redacting
from xledger.ledger.wording import counted


@verb("ledger:redact", '3fa85f64 --reason "A token was pasted" --confirm', takes_actor=True)
@click.argument("references", metavar="EVENT...", nargs=-1, required=True)
@click.option("--reason", type=TEXT, required=True, help="Why. Do not quote the secret.")
@person_option
def redact(caller: Caller, references: tuple[str, ...], reason: str) -> Reply:
    """Blank the payload of a superseded event, here and in every ledger that the redaction reaches.

    This needs a person at a terminal.
    """
    result = redacting.redact(caller, references, reason)
    done = f"Redacted {counted(len(result.redacted), 'event')}." if result.redacted else "No-op: already redacted."
    return Reply(result.as_json(), f"{done} {redacting.STILL_TO_CLEAN}")
