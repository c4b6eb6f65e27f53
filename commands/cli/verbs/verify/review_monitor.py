import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import repo_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.pr._options import head_option, pull_option
from xledger.commands.services.pulls import monitors

_CALL_SITES = ("solo", "swarm-phase5-6", "swarm-phase6-cascade")


@verb("verify:review-monitor", "--pr 418")
@pull_option
@head_option
@click.option("--call-site", type=click.Choice(_CALL_SITES), default="solo", help="Who asks. It is only reported.")
@click.option("--approach3", "polls", is_flag=True, help="The caller will poll by itself, with no monitor.")
@click.option("--approach3-warned", "warned", is_flag=True, help="The user has been told that this blocks.")
@repo_option
def review_monitor(
    caller: Caller, number: int, head: str | None, call_site: str, polls: bool, warned: bool, repo: str | None
) -> Reply:
    """Fail unless someone is watching a pull request's review. Exits 2 if a lookup fails."""
    lease = monitors.verify(caller, monitors.Which(number, repo, head), polls_itself=polls, was_warned=warned)
    data = {"ready": True, "call_site": call_site, "monitor_record": lease and lease.as_json()}
    return Reply(data, f"OK ({call_site}): {lease or 'the caller'} is watching #{number}.")
