import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import reason_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.store.shelve import shelve as shelve_work
from xledger.ledger.wording import counted, first_few


@verb("ledger:shelve", "rate-limit", takes_actor=True)
@click.argument("scope", required=False)
@click.option("--branch", metavar="NAME", help="All that was recorded on this branch, in place of one scope.")
@click.option("--undo", is_flag=True, help="Take it off the shelf again.")
@reason_option
def shelve(caller: Caller, scope: str | None, branch: str | None, undo: bool, reason: str | None) -> Reply:
    """Put aside work that has not landed, so that it counts only in a checkout that has its files.

    It leaves the lists and the WIP cap, and no longer refuses a claim or an ending. The hub tells teammates.
    """
    if bool(scope) == bool(branch):
        raise click.UsageError("Give either a scope or --branch.")
    done = shelve_work(caller, scope, branch, reason, undo=undo)
    if not done.total:
        return Reply(
            done.as_json(), f"No-op: nothing of {scope or branch} is {'shelved' if undo else 'left to shelve'}"
        )
    what = f"{counted(done.total, 'event')} of {', '.join(first_few(sorted(done.events), 5))}"
    return Reply(done.as_json(), f"Took back {what}" if undo else f"Shelved {what}")
