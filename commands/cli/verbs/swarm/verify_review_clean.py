import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import repo_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.pr._options import NUMBER
from xledger.commands.cli.verbs.swarm.complete_cohort import cohort_option
from xledger.commands.services.swarm.review_clean import failures, review_clean


@verb("swarm:verify-review-clean", "418")
@click.argument("numbers", metavar="[PR]...", type=NUMBER, nargs=-1)
@cohort_option
@repo_option
def verify_review_clean(caller: Caller, numbers: tuple[int, ...], patterns: tuple[str, ...], repo: str | None) -> Reply:
    """Fail unless a review has passed the head of each pull request. CI is not asked."""
    found = review_clean(caller, numbers, patterns, repo)
    lines = [f"{each.pull.ref}: {'; '.join(failures(each)) or 'clean'}" for each in found.pulls]
    lines += (f"{name}: its brief refers to no pull request" for name in found.without_pull)
    return Reply(found.as_json(), "\n".join(lines), int(not found.ok))
