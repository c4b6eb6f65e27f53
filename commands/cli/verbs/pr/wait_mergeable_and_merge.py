import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import SECONDS, repo_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.pr._options import MINUTES, no_ci_option, number_argument, numbers_option
from xledger.commands.services.pulls import merge
from xledger.commands.services.pulls.inspect import Standard
from xledger.commands.services.pulls.watch import Waiting


@verb(merge.ACTION, "418 --protected 100", takes_actor=True)
@number_argument
@click.option("--cap-minutes", "minutes", type=MINUTES, default=60, metavar="N", help="How long to wait (60).")
@click.option("--poll-seconds", "pause", type=SECONDS, default=15, metavar="N", help="The pause between looks (15).")
@numbers_option("--protected", help="The issues that it must not close.")
@click.option("--cascade", is_flag=True, help="Refuse if it is behind its base.")
@click.option("--require-master-ci-green", "green", is_flag=True, help="Refuse unless the base's checks are green.")
@click.option("--base-branch", "base", metavar="BRANCH", help="Refuse if it is for another branch.")
@no_ci_option
@repo_option
def wait_mergeable_and_merge(
    caller: Caller,
    number: int,
    minutes: float,
    pause: float,
    protected: list[int],
    cascade: bool,
    green: bool,
    base: str | None,
    allow_no_ci: bool,
    repo: str | None,
) -> Reply:
    """Wait until a pull request is ready, and merge exactly the head that was checked. It is safe to run again."""
    conditions, waiting = merge.Conditions(protected, base, cascade, green), Waiting(minutes * 60, pause)
    done = merge.wait_and_merge(caller, number, repo, Standard(allow_no_ci), conditions, waiting)
    told = f"{done.error.message}\nFix: {done.error.fix}" if done.error else f"{done.ref} in {(done.commit or '')[:12]}"
    return Reply(done.as_json(), f"{done.outcome}: {told}", done.exit_code)
