"""Each verb imports its own service, so that none loads what only another needs."""

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.issue_options import issue_options
from xledger.commands.cli.options import dry_run_option, repo_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb


@verb("scm:status", "--deep")
@repo_option
@click.option("--deep/--shallow", help="Whether to try the token on the forge (no).")
@click.option("--expected-login", metavar="LOGIN", help="Whose token it must be. This implies --deep.")
def status(caller: Caller, repo: str | None, deep: bool, expected_login: str | None) -> Reply:
    """Say whether the forge can be used from here. Exits 1 if not. The token is never shown."""
    from xledger.commands.services.triage.forge_status import readiness

    found = readiness(caller, repo, expected_login, deep=deep)
    if found.problem:
        return Reply(found.as_json(), f"[deft scm] not ready: {found.problem}", exit_code=1)
    return Reply(found.as_json(), f"[deft scm] ready, with the token from {found.token_source}")


@verb("scm:issue:work-claim", "claim --issue 412")
@click.argument("action", type=click.Choice(["claim", "show", "release"]))
@issue_options
@click.option("--read-only", is_flag=True, help="This session only reads, so it may not claim or release.")
def work_claim(
    caller: Caller, action: str, issue: str | None, issue_flag: str | None, repo: str | None, read_only: bool
) -> Reply:
    """Set, show or remove the label status:claimed on an issue. It is a hint to others, and no lock."""
    from xledger.commands.services.triage.work_claim import LABEL, MARK, work_claim

    if issue and issue_flag:
        raise click.UsageError("Name the issue only once.")
    claim = work_claim(caller, action, issue or issue_flag, repo, read_only=read_only)
    if claim.refusal:
        return Reply(claim.as_json(), f"{MARK} refused: {claim.refusal.message}\nFix: {claim.refusal.fix}", 1)
    already = " It had it already, so someone else may be working on it." * (action == "claim" and claim.unchanged)
    return Reply(
        claim.as_json(), f"{MARK} {claim.ref} {'has' if claim.claimed else 'lacks'} the label {LABEL}.{already}"
    )


@verb("scm:sync-default", "--max-files 100", takes_actor=True)
@click.option(
    "--max-files",
    type=click.IntRange(1, 10**9),
    metavar="N",
    help="The most files in one pull request, if not policy syncMaxFiles or 400.",
)
@repo_option
@dry_run_option
def sync_default(caller: Caller, max_files: int | None, repo: str | None, dry_run: bool) -> Reply:
    """Open a pull request from policy baseBranch to the delivery branch. A large one is cut into legs."""
    from xledger.commands.services.pulls.sync_default import sync_default

    plan = sync_default(caller, max_files, repo, dry_run=dry_run)
    legs = [f"  {each.number}. {each.branch} ({each.files} files, at a {each.cut})" for each in plan.legs]
    opening = "Failed: " if plan.has_failed else "No-op: " if plan.noop else ""
    return Reply(plan.as_json(), "\n".join([opening + plan.message, *legs]), 2 if plan.has_failed else 0)
