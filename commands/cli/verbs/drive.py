import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli import output
from xledger.commands.cli.options import SECONDS, scope_argument
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.reviews.drive import Phase, Progress, Settings, drive


@verb("drive", "rate-limit --build ./build.sh --review ./review.sh --fix ./fix.sh", takes_token=True)
@scope_argument
@click.option(
    "--agent",
    metavar="HOST",
    help="claude or codex, with any flags of its own, for each phase that is given no command."
    " Policy `drive` can set this and the next five.",
)
@click.option("--build", metavar="CMD", help="The command that builds.")
@click.option("--review", metavar="CMD", help="The command that reviews.")
@click.option("--fix", metavar="CMD", help="The command that fixes the blocking findings.")
@click.option("--max", "max_reviews", type=click.IntRange(1, 1000), metavar="N", help="At most N reviews (default 5).")
@click.option("--timeout", type=SECONDS, metavar="SECONDS", help="The time limit for each command (default 3600).")
@click.option("--resume", is_flag=True, help="Go on from the last finished phase.")
@click.option("--no-build", is_flag=True, help="Start with the review.")
@click.option("--rebuild", is_flag=True, help="Build even if a build is on record.")
def run_loop(
    caller: Caller,
    scope: str,
    agent: str | None,
    max_reviews: int | None,
    timeout: float | None,
    resume: bool,
    no_build: bool,
    rebuild: bool,
    **commands: str | None,
) -> Reply:
    """Build a scope, then review and fix it until a review passes.

    Exits 0 on a pass, 1 if --max reviews have failed, 2 with no usable report, 3 when the same findings come back or
    the breaker trips, 4 if the scope is not ready, and 64 if the run could not start.
    """
    if no_build and rebuild:
        raise click.UsageError("--no-build and --rebuild conflict.")
    settings = Settings(commands, max_reviews, timeout, resume=resume, no_build=no_build, rebuild=rebuild, agent=agent)
    driven = drive(caller, scope, settings, Progress(_show_phase, output.show_warning))
    return Reply(driven.as_json(), f"{driven.reason}\nThe commands' output is in {driven.log}", driven.exit_code)


def _show_phase(phase: Phase) -> None:
    output.show_progress(f"pass {phase.pass_number} {phase.name}: {phase.result}")
