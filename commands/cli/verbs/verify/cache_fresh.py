import click

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    repo_option,
)
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.triage.cache_check import verify_fresh


@verb("verify:cache-fresh", "--for-issue 412")
@repo_option
@click.option(
    "--max-age-hours",
    type=click.IntRange(0, 10**6),
    envvar="DEFT_CACHE_MAX_AGE_HOURS",
    metavar="N",
    help="The age at which the cache is stale (24).",
)
@click.option("--for-issue", metavar="N", help="Also check that this issue was accepted.")
@click.option("--allow-stale", is_flag=True, help="If the cache is stale, only warn.")
@click.option("--allow-missing-bootstrap", "allow_missing", is_flag=True, help="If there is no cache, exit 0, not 2.")
@click.option(
    "--skip-drift-probe", is_flag=True, expose_value=False, help="Accepted for Directive. The forge is never asked."
)
def cache_fresh(
    caller: Caller,
    repo: str | None,
    max_age_hours: int | None,
    for_issue: str | None,
    allow_stale: bool,
    allow_missing: bool,
) -> Reply:
    """Check that the last complete fetch of the issues is recent."""
    age = verify_fresh(caller, repo, max_age_hours, for_issue, allow_stale=allow_stale, allow_missing=allow_missing)
    if age.fetched_at:
        text = f"OK: the issues were fetched at {clock.shown(age.fetched_at)}."
    elif age.has_cache:
        text = "OK: no fetch has finished yet."
    else:
        text = "OK: there is no cache yet."
    return Reply(age.as_json(), text)
