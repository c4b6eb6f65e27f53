import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.pr._options import NUMBER, merge_option, watch_options
from xledger.commands.cli.verbs.pr.finish_loop import halted
from xledger.commands.services.pulls.finish_loop import Asked, finish_queue
from xledger.commands.services.pulls.inspect import Standard
from xledger.commands.services.pulls.watch import Waiting


@verb("directive:finish-loop", "--pr 418 --merge", takes_actor=True)
@click.option("--pr", "number", type=NUMBER, metavar="N", help="A pull request to see through first.")
@merge_option
@click.option(
    "--max-iterations", type=NUMBER, default=20, metavar="N", help="Stop after N runs with no shorter queue (20)."
)
@watch_options
def finish_loop(
    caller: Caller,
    number: int | None,
    merge: bool,
    max_iterations: int,
    one_shot: bool,
    minutes: float,
    pause: float,
    allow_no_ci: bool,
    repo: str | None,
) -> Reply:
    """Under a finish-loop grant, say what to do next. Exits 0 once the queue is empty, and 2 if it is BLOCKED."""
    asked = Asked(number, repo, merge, Standard(allow_no_ci), Waiting(0 if one_shot else minutes * 60, pause))
    return halted(finish_queue(caller, asked, max_iterations))
