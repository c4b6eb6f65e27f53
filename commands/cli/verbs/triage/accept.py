import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.issue_options import issue_options
from xledger.commands.cli.options import reason_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.triage._decisions import decided
from xledger.commands.services.triage import decide


@verb("triage:accept", "412 --auto-promote", takes_actor=True)
@issue_options
@click.option("--auto-promote", is_flag=True, help="Also promote its scope.")
@click.option("--force", is_flag=True, help="Go over the WIP cap, on record.")
@reason_option
def accept(
    caller: Caller,
    issue: str | None,
    issue_flag: str | None,
    repo: str | None,
    auto_promote: bool,
    force: bool,
    reason: str | None,
) -> Reply:
    """Accept an issue, and ingest it as a proposed scope."""
    return decided(decide.accept(caller, issue or issue_flag, repo, reason, promote=auto_promote, force=force))
