import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT, scopes_argument
from xledger.commands.cli.output import Reply, change_line
from xledger.commands.cli.verb import verb
from xledger.commands.services.results import Change
from xledger.commands.services.scopes import requeue as requeueing


@verb("scope:requeue", 'rate-limit --reason "Its agent has gone"', takes_token=True)
@scopes_argument
@click.option("--reason", type=TEXT, required=True, help="Why. The next holder is shown this.")
@click.option("--confirm", is_flag=True, help="Take it even from a holder who may be at work. That is a steal.")
def requeue(caller: Caller, scopes: tuple[str, ...], reason: str, confirm: bool) -> Reply:
    """Give active work back to the queue, in pending/. Its claim and its tokens end, and it must be proven afresh."""
    changes = requeueing.requeue(caller, scopes, reason, confirm=confirm)
    data = changes[0].as_json() if len(changes) == 1 else Change.all_as_json(changes)
    return Reply(data, "\n".join(change_line("Requeued", each) for each in changes))
