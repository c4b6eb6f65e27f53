import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.swarm.steering import unread
from xledger.ledger.swarm.steers import in_words


@verb("verify:subagent-steer", "--agent basket")
@click.option("--agent", "agents", multiple=True, metavar="ID", help="Judge only these workers.")
@click.option("--steer-dir", "folders", multiple=True, metavar="DIR", help="By default, every worktree's.")
def subagent_steer(caller: Caller, agents: tuple[str, ...], folders: tuple[str, ...]) -> Reply:
    """Fail, and print STEER_PENDING, if a worker has not read its steer. Exits 2 if a steer cannot be read."""
    found = unread(caller, folders, agents)
    lines = [f"STEER_PENDING for {each.get('agent_id')}. {in_words(each)}" for each in found.steers]
    lines += (f"Cannot read {each}" for each in found.faults)
    return Reply(found.as_json(), "\n".join(lines) or "OK: no steer is unread.", 1 if found.steers else 2 * bool(lines))
