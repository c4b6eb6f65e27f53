from typing import Any

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli import output
from xledger.commands.cli.options import SECONDS, repo_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.pr._options import MINUTES, no_ci_option
from xledger.commands.services.swarm.run import run
from xledger.commands.services.swarm.story import Settings
from xledger.ledger.errors import command
from xledger.ledger.swarm.runs import CANCELLED, LANDED, STAGES, Progress, Run
from xledger.ledger.wording import one_line

_WIDTH = max(map(len, STAGES))


@verb("swarm:run", "checkout --workers 3 --build ./build.sh --review ./review.sh --fix ./fix.sh", takes_actor=True)
@click.argument("scope", metavar="EPIC")
@click.option("--workers", type=click.IntRange(1, 64), default=2, metavar="N", help="How many work at once (2).")
@click.option("--agent", metavar="HOST", help="As for drive, and so are the next five. Policy `drive` can set them.")
@click.option("--build", metavar="CMD", help="The command that builds.")
@click.option("--review", metavar="CMD", help="The command that reviews.")
@click.option("--fix", metavar="CMD", help="The command that fixes the blocking findings.")
@click.option("--max", type=click.IntRange(1, 1000), metavar="N", help="At most N reviews in one attempt (5).")
@click.option("--timeout", type=SECONDS, metavar="SECONDS", help="The time limit for each command (3600).")
@click.option("--attempts", type=click.IntRange(1, 100), default=3, metavar="N", help="How often a story may fail (3).")
@click.option("--poll-seconds", "pause", type=SECONDS, default=15, metavar="N", help="The pause between looks (15).")
@click.option("--cap-minutes", "minutes", type=MINUTES, default=60, metavar="N", help="How long to wait for CI (60).")
@no_ci_option
@repo_option
def run_swarm(
    caller: Caller,
    scope: str,
    workers: int,
    attempts: int,
    pause: float,
    minutes: float,
    allow_no_ci: bool,
    repo: str | None,
    **for_drive: Any,
) -> Reply:
    """Drive each ready story of an epic in a worktree of its own, and take it through its pull request.

    It merges only under a finish-loop grant. Exits 0 once every story has landed, and 1 if a person is needed. Run it
    again, after that or after it was killed, and it goes on.
    """
    options = {key: str(value) for key, value in for_drive.items() if value is not None}
    settings = Settings(workers, options, attempts, pause, minutes * 60, allow_no_ci, repo)
    done = run(caller._replace(warn=output.show_warning), scope, settings, _show)
    stories = done.run["stories"]
    lines = [f"{done.run['title']}: {_count(done.run)} stories have landed."]
    for each in (each for each in stories.values() if each["stage"] != LANDED):
        lines += [f"  {_line(each)}", *[f"    Fix: {each['fix']}"] * bool(each["fix"])]
    if not done.exit_code:
        lines.append(f"To complete the epic: {command('swarm:finalize-cohort', done.run['epic'])}")
    return Reply(done.as_json(), "\n".join(lines), done.exit_code)


def _show(state: Run, story: str) -> None:
    output.show_progress(f"[{_count(state)}] {_line(state['stories'][story])}")


def _count(state: Run) -> str:
    stages = [each["stage"] for each in state["stories"].values() if each["stage"] != CANCELLED]
    return f"{stages.count(LANDED)} of {len(stages)}"


def _line(story: Progress) -> str:
    pull, detail = f" (#{story['pull']})" * bool(story["pull"]), f": {story['detail']}" * bool(story["detail"])
    return f"{story['stage']:<{_WIDTH}}  {one_line(story['title'] + pull + detail)}"
