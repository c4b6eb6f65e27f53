import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply, verdict
from xledger.commands.cli.verb import verb
from xledger.commands.services.documents.validation import check_conformance


@verb("verify:vbrief-conformance")
@click.option("--all", is_flag=True, expose_value=False, help="Changes nothing: every brief is always checked.")
def conformance(caller: Caller) -> Reply:
    """Fail on a key that xBRIEF does not know, unless it is in a namespace such as x-team/. It needs no ledger."""
    return verdict(check_conformance(caller))
