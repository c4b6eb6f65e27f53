import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import options
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.swarm.liveness import Sweep, sweep
from xledger.ledger.swarm.heartbeats import THRESHOLD_MINUTES
from xledger.ledger.wording import one_line

sweep_options = options(
    click.option("--scratch-dir", "folders", multiple=True, metavar="DIR", help="By default, every worktree's."),
    click.option(
        "--threshold-minutes",
        "minutes",
        type=float,
        default=THRESHOLD_MINUTES,
        metavar="N",
        help=f"How long a worker may be silent ({THRESHOLD_MINUTES}).",
    ),
)


@verb("agent:monitor", "--threshold-minutes 10")
@sweep_options
def monitor(caller: Caller, folders: tuple[str, ...], minutes: float) -> Reply:
    """List the workers and their last signs of life. Exits 1 if any is stale, or its record is malformed."""
    found = sweep(caller, folders, minutes)
    return Reply(found.as_json(), "\n".join(lines_of(found)) or "No worker has been heard from.", int(bool(found.lost)))


def lines_of(found: Sweep) -> list[str]:
    workers = (f"{found.state(e).upper():<9}  {one_line(f'{e.id}: {e.in_words(found.now)}')}" for e in found.workers)
    return [*workers, *(f"Warning: {each}" for each in found.errors)]
