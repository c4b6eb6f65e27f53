import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.agent import lines_of, sweep_options
from xledger.commands.services.swarm.liveness import sweep


@verb("verify:subagent-alive", "--require-agent basket")
@click.option("--require-agent", "required", multiple=True, metavar="ID", help="Judge only these workers.")
@sweep_options
def subagent_alive(caller: Caller, required: tuple[str, ...], folders: tuple[str, ...], minutes: float) -> Reply:
    """Fail, and print REDISPATCH_OK, if a worker is missing or stale. Its tool calls count as heartbeats."""
    found = sweep(caller, folders, minutes, required)
    verdict = f"REDISPATCH_OK: no sign of life from {', '.join(found.lost)}." if found.lost else "OK: none is lost."
    return Reply(found.as_json(), "\n".join([*lines_of(found), verdict]), int(bool(found.lost)))
