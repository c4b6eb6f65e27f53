from typing import Any

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT, dry_run_option, repo_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.pr._options import numbers_option
from xledger.commands.cli.verbs.swarm.complete_cohort import cohort_option, lines_of
from xledger.commands.services.swarm.finalize import Asked, finalize


@verb("swarm:finalize-cohort", "--pr 418", takes_actor=True)
@click.argument("references", metavar="[SCOPE]...", nargs=-1)
@numbers_option("--pr", "pulls", help="Merged pull requests. The issues that they close select the stories.")
@click.option("--stories", multiple=True, metavar="LIST", help="More stories.")
@cohort_option
@click.option("--base-branch", "base", metavar="BRANCH", help="What the new pull request is for.")
@click.option("--delivery-branch", "delivery", metavar="BRANCH", help="Where they were merged, if policy does not say.")
@click.option("--label", type=TEXT, help="The end of the new branch's name.")
@click.option("--no-commit", is_flag=True, help="Complete the stories here, and commit nothing.")
@click.option("--no-open-pr", is_flag=True, help="Commit, but do not push.")
@repo_option
@dry_run_option
def finalize_cohort(caller: Caller, no_commit: bool, no_open_pr: bool, **given: Any) -> Reply:
    """Complete the stories of merged pull requests and their epics, and open a pull request that records it."""
    listed = (each.strip() for value in given.pop("stories") for each in value.split(",") if each.strip())
    stories = [*given.pop("references"), *listed, *given.pop("patterns")]
    if not (stories or given["pulls"]):
        raise click.UsageError("Give --pr, or name the stories.")
    done = finalize(caller, Asked(stories=stories, commits=not no_commit, opens_pull=not no_open_pr, **given))
    lines = [*(lines_of(done.sweep) if done.sweep else ()), *(f"Warning: {each}" for each in done.warnings)]
    lines += [f"Committed {done.commit[:12]} on {done.branch}, which is now checked out."] if done.commit else []
    lines += [f"Have this approved and merged: {done.url}"] if done.url else []
    lines += (f"Error: {each}" for each in (*done.delivery_errors, *done.errors))
    return Reply(done.as_json(), "\n".join(lines), int(not done.ok))
