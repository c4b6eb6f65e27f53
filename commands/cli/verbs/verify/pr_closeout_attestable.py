import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    repo_option,
)
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.triage.closeout import verify_attested
from xledger.ledger.wording import counted


@verb("verify:pr-closeout-attestable", "--pr 418")
@click.option("--pr", type=click.IntRange(1, 2**31 - 1), required=True, metavar="N", help="The pull request.")
@repo_option
def pr_closeout_attestable(caller: Caller, pr: int, repo: str | None) -> Reply:
    """Fail if merging would close the issue of running work whose criteria are unmet. Exits 2 if a lookup fails."""
    passed = verify_attested(caller, pr, repo)
    return Reply(passed.as_json(), f"OK: it closes {counted(len(passed.closes), 'issue')}.")
