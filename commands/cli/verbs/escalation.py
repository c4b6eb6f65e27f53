from typing import Any

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import TEXT, as_of_option, limit_option
from xledger.commands.cli.output import Reply, Table
from xledger.commands.cli.verb import verb
from xledger.commands.services.authority import escalations
from xledger.ledger.authority.escalations import DECISIONS, SLA_HOURS, Escalation

TYPES = click.Choice(list(SLA_HOURS))


@verb("escalation:file", '--type question --title "Which region?"', takes_actor=True, takes_format=True)
@click.option("--type", "kind", type=TYPES, metavar="TYPE", required=True, help=", ".join(SLA_HOURS) + ".")
@click.option("--title", type=TEXT, required=True, help="The question or request.")
@click.option("--body", default="", help="The detail.")
@click.option("--agent", "--agent-id", "agent", help="Who asks, if not the caller.")
@click.option("--context", multiple=True, metavar="LIST", help="Paths or links, separated by commas.")
@click.option("--sla-hours", type=float, metavar="N", help="How soon it needs an answer. Each type has a default.")
@click.option("--dangerous", is_flag=True, help="Keep it out of batch approval.")
@click.option("--id", "name", help="An id of your own.")
def file(caller: Caller, kind: str, title: str, context: tuple[str, ...], **details: Any) -> Reply:
    """Put a question or a request to a person."""
    references = [each.strip() for each in ",".join(context).split(",") if each.strip()]
    filed = escalations.file(caller, kind, title, context=references, **details)
    return Reply(filed, f"Filed {filed['id']}.")


@verb("escalation:list", "--open", takes_format=True)
@click.option("--open", "only_open", is_flag=True, help="Only those that wait for an answer.")
@click.option("--type", "kind", type=TYPES, metavar="TYPE", help="Only of this type.")
@limit_option
@as_of_option
def list_escalations(caller: Caller, only_open: bool, kind: str | None, limit: int | None, as_of: str | None) -> Reply:
    """List escalations, oldest first."""
    found = escalations.listed(caller, only_open=only_open, kind=kind, limit=limit, as_of=as_of)
    return Reply(found, Table(("Id", "Status", "Type", "Title"), [_row(each) for each in found], "No escalations."))


@verb(
    "escalation:resolve",
    'esc-20260701120000-3fa85f --decision answered --answer "eu-west"',
    takes_actor=True,
    takes_format=True,
)
@click.argument("name", metavar="[ESCALATION]", required=False)
@click.option("--id", "id_flag", help="The escalation, instead of the argument.")
@click.option("--decision", type=click.Choice(DECISIONS), required=True, help="What you decide.")
@click.option("--note", help="Why.")
@click.option("--answer", help="The answer to a question.")
def resolve(
    caller: Caller, name: str | None, id_flag: str | None, decision: str, note: str | None, answer: str | None
) -> Reply:
    """Decide one escalation. This grants nothing."""
    if (name and id_flag) or not (name := name or id_flag):
        raise click.UsageError("Name one escalation.")
    return Reply(escalations.resolve(caller, name, decision, note, answer), f"Resolved {name}: {decision}.")


@verb("escalation:batch-approve", takes_actor=True, takes_format=True)
@click.option("--ids", metavar="LIST", help="Only these, separated by commas.")
@click.option("--include-dangerous", is_flag=True, help="Also those marked dangerous.")
@click.option("--note", help="Why.")
def batch_approve(caller: Caller, ids: str | None, include_dangerous: bool, note: str | None) -> Reply:
    """Approve every open cmd_approval, and mark every open question answered."""
    names = None if ids is None else ids.replace(",", " ").split()
    batch = escalations.batch_approve(caller, names, note, include_dangerous=include_dangerous)
    skipped = (f"Skipped {name}: {reason}" for name, reason in batch.skipped.items())
    return Reply(batch.as_json(), "\n".join([f"Approved {len(batch.approved)}.", *skipped]))


def _row(escalation: Escalation) -> tuple[str, ...]:
    kind = f"{escalation['type']} (dangerous)" if escalation["dangerous"] else escalation["type"]
    return escalation["id"], escalation["status"], kind, escalation["title"]
