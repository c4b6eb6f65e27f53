import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.planning import plan_sequence
from xledger.ledger.plan_sequence import KINDS
from xledger.ledger.wording import one_line


@verb("verify:plan-sequence", "--target-kind issue --target 412")
@click.option("--target-kind", "kind", type=click.Choice(KINDS), required=True, help="What you are about to start.")
@click.option("--target", type=TEXT, required=True, help="Its id, issue or title.")
def verify(caller: Caller, kind: str, target: str) -> Reply:
    """Check that the target is the ordered plan's current entry."""
    entry = plan_sequence.verify(caller, kind, target)
    return Reply({"ok": True, "entry": entry}, f"OK: the ordered plan is at {one_line(entry['id'])}.")
