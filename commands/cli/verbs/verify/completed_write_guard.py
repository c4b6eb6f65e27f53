import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply, verdict
from xledger.commands.cli.verb import verb
from xledger.commands.services.delivery.ci_guard import check_change


@verb("verify:completed-write-guard", "--base-ref origin/main")
@click.option(
    "--base-ref",
    "--base",
    metavar="REF",
    help="What to compare with. The default is origin's delivery branch, or HEAD if there is none.",
)
def completed_write_guard(caller: Caller, base_ref: str | None) -> Reply:
    """Fail a change that completes a brief without the gate, deletes an active one, or alters an event file.

    An unresolved conflict fails too.
    """
    return verdict(check_change(caller, base_ref))
