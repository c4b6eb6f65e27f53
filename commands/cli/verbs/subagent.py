import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.swarm.steering import Steer, send
from xledger.ledger.swarm.steers import KINDS


@verb("subagent:steer", '--agent basket --kind correction --text "Prices are in cents"', takes_actor=True)
@click.option("--agent", type=TEXT, required=True, metavar="ID", help="The worker.")
@click.option("--kind", type=click.Choice(KINDS), required=True, help="What kind of steer it is.")
@click.option("--text", type=TEXT, required=True, help="What to tell it.")
@click.option("--writer-id", "writer", type=TEXT, metavar="ID", help="Its parent, if that is not the caller.")
@click.option("--target-id", "target", type=TEXT, metavar="DIR", help="Its worktree or its branch, if it is not known.")
def steer(caller: Caller, agent: str, kind: str, text: str, writer: str | None, target: str | None) -> Reply:
    """Tell a running worker something. The hook puts it to the worker at its next tool call."""
    sent = send(caller, Steer(agent, kind, text, writer, target))
    return Reply(sent, f"Sent {sent['steer_id']} to {agent}, in {sent['path']}")
