import click

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import scope_argument
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.proof.show import proof_of
from xledger.ledger.formats import exact_json
from xledger.projections.reports import proof_in_toto, proof_text


@verb("scope:proof", "rate-limit --format markdown")
@scope_argument
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "json", "markdown", "in-toto"]),
    default="text",
    help="Markdown is for a pull request, and in-toto gives a Statement with the test-result predicate.",
)
def proof(caller: Caller, scope: str, style: str) -> Reply:
    """Show how each criterion is known to be met, who built and reviewed the work, and where it landed."""
    found = proof_of(caller, scope)
    if style in ("json", "in-toto"):
        data = found.as_json() if style == "json" else proof_in_toto.statement(found)
        return Reply(data, exact_json.dumps(data).rstrip())
    return Reply(
        found.as_json(),
        proof_text.as_markdown(found) if style == "markdown" else proof_text.as_text(found, clock.shown),
    )
