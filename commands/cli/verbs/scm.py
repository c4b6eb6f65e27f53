import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    repo_option,
)
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.triage.github_status import readiness


@verb("scm:status", "--deep")
@repo_option
@click.option("--deep/--shallow", help="Whether to try the token on GitHub (no).")
@click.option("--expected-login", metavar="LOGIN", help="Whose token it must be. This implies --deep.")
def status(caller: Caller, repo: str | None, deep: bool, expected_login: str | None) -> Reply:
    """Say whether GitHub can be used from here. Exits 1 if not. The token is never shown."""
    found = readiness(caller, repo, expected_login, deep=deep)
    if found.problem:
        return Reply(found.as_json(), f"[deft scm] not ready: {found.problem}", exit_code=1)
    return Reply(found.as_json(), f"[deft scm] ready, with the token from {found.token_source}")
