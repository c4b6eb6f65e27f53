import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.delivery.completed_tracked import require_delivered
from xledger.ledger.wording import counted


@verb("verify:completed-tracked", "--issue 412")
@click.argument("scope", required=False)
@click.option("--issue", type=click.IntRange(1), metavar="N", help="Only the scopes that refer to this issue.")
@click.option("--tip", metavar="REF", help="The branch to check, if not origin's delivery branch.")
@click.option("--skip-gh", is_flag=True, expose_value=False, help="Has no effect, since GitHub is never asked.")
def completed_tracked(caller: Caller, scope: str | None, issue: int | None, tip: str | None) -> Reply:
    """Check that SCOPE, or every scope that has ended, has reached the delivery branch."""
    delivered = require_delivered(caller, scope, issue=issue, tip=tip)
    return Reply(delivered.as_json(), f"OK: {counted(len(delivered.names), 'scope')} landed on {delivered.tip}.")
