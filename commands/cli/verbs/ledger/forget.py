import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import person_option, reason_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.store import forget as forgetting


@verb("ledger:forget", "docs/launch.xbrief.md", takes_actor=True)
@click.argument("path")
@reason_option
@person_option
def forget(caller: Caller, path: str, reason: str | None) -> Reply:
    """Remove a decision, an artifact or a roadmap for good. Its history stays. Only a person can remove a roadmap."""
    forgotten = forgetting.forget(caller, path, reason)
    return Reply(forgotten.as_json(), f"Forgot {forgotten.path}.")
