import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.sessions import ritual
from xledger.ledger.ritual.rules import step_line


@verb("verify:session-ritual", "--tier gated", takes_actor=True)
@click.option("--tier", type=click.Choice(["quick", "gated"]), default="quick", help="Gated also runs the gated steps.")
def session_ritual(caller: Caller, tier: str) -> Reply:
    """Check that this worktree's ritual is fresh."""
    verified = ritual.verify(caller, tier)
    lines = [step_line(name, step) for name, step in verified.steps.items()]
    lines.append(f"OK: the {tier} ritual is {'bypassed' if verified.bypassed else 'fresh'}.")
    return Reply(verified.as_json(), "\n".join(lines))
