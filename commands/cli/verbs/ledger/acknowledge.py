import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT, key_option, person_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.reports import audit


@verb("ledger:acknowledge", '3f9a01c2 --reason "Agreed with the customer" --confirm', takes_actor=True)
@click.argument("finding", type=TEXT)
@click.option("--reason", type=TEXT, required=True, help="Why it is acceptable.")
@key_option
@person_option
def acknowledge(caller: Caller, finding: str, reason: str, key: str | None) -> Reply:
    """Close a finding of the audit, on record. This needs a person at a terminal."""
    result = audit.acknowledge(caller, finding, reason, key)
    named = f"{result.finding.kind} on {result.finding.stream}"
    return Reply(result.as_json(), f"Acknowledged {named}." if result.changed else f"No-op: {named} is acknowledged.")
