"""Putting questions to a person, and answering them."""

import re

import click

from xledger.commands.cli.options import TEXT, as_of_option, limit_option
from xledger.commands.cli.output import Reply, Table
from xledger.commands.old.call import Call, verb
from xledger.commands.work.changes import Changes
from xledger.commands.work.local import local_events, snapshots
from xledger.ledger.authority import escalations as rules
from xledger.ledger.errors import LedgerError, Refusal, command
from xledger.ledger.formats.exact_json import Object

TYPES = click.Choice(list(rules.SLA_HOURS))


def _stream(work: Changes, name: str) -> str:
    return snapshots.shared_stream(work.project, "escalation", name)


def _load(work: Changes, name: str) -> Object:
    found: Object | None = work.stream(_stream(work, name)).state
    if found is None:
        raise Refusal("escalation-not-found", f"There is no escalation {name}.", command("escalation:list"))
    return found


@verb("escalation:file", '--type question --title "Which region?"', acts=True, formats=True)
@click.option("--type", "kind", type=TYPES, metavar="TYPE", required=True, help=", ".join(rules.SLA_HOURS) + ".")
@click.option("--title", type=TEXT, required=True, help="The question or request.")
@click.option("--body", default="", help="The detail.")
@click.option("--agent", help="Who asks, if not the caller.")
@click.option("--context", multiple=True, metavar="LIST", help="Paths or links, separated by commas.")
@click.option("--sla-hours", type=float, metavar="N", help="How soon it needs an answer. Each type has a default.")
@click.option("--dangerous", is_flag=True, help="Keep it out of batch approval.")
@click.option("--id", "name", help="An id of your own.")
def file(
    call: Call,
    kind: str,
    title: str,
    body: str,
    agent: str | None,
    context: tuple[str, ...],
    sla_hours: float | None,
    dangerous: bool,
    name: str | None,
) -> Reply:
    """Put a question or a request to a person."""
    if name is not None and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
        raise click.BadParameter("use up to 100 letters, digits, dots, dashes and underscores.", param_hint="--id")
    hours = rules.SLA_HOURS[kind] if sla_hours is None else sla_hours
    if not 0 < hours < 1e9:
        raise click.BadParameter("it must be above 0.", param_hint="--sla-hours")
    references = [each.strip() for each in ",".join(context).split(",") if each.strip()]
    with call.work() as work:
        name = name or f"esc-{work.now:%Y%m%d%H%M%S}-{work.author.command[:6]}"
        filed = rules.Filed(
            name, agent or call.actor, kind, title, body, references, hours if hours % 1 else int(hours), dangerous
        )
        made = local_events.record(work, _stream(work, name), rules.file(work.stream(_stream(work, name)).state, filed))
    return Reply(made, f"Filed {name}.")


@verb("escalation:list", "--open", formats=True)
@click.option("--open", "only_open", is_flag=True, help="Only those that wait for an answer.")
@click.option("--type", "kind", type=TYPES, metavar="TYPE", help="Only of this type.")
@limit_option
@as_of_option
def list_escalations(call: Call, only_open: bool, kind: str | None, limit: int | None, as_of: str | None) -> Reply:
    """List escalations, oldest first."""
    with call.report(as_of) as project:
        known = sorted(snapshots.shared(project, "escalation"), key=lambda each: each["createdAt"])
    found = [each for each in known if kind in (None, each["type"]) and (each["status"] == "open" or not only_open)][
        :limit
    ]
    rows = [
        (each["id"], each["status"], each["type"] + " (dangerous)" * each["dangerous"], each["title"]) for each in found
    ]
    return Reply(found, Table(("Id", "Status", "Type", "Title"), rows, "No escalations."))


@verb("escalation:resolve", 'esc-20260701120000-3fa85f --decision answered --answer "eu-west"', acts=True, formats=True)
@click.argument("name", metavar="ESCALATION")
@click.option("--decision", type=click.Choice(rules.DECISIONS), required=True, help="What you decide.")
@click.option("--note", help="Why.")
@click.option("--answer", help="The answer to a question.")
def resolve(call: Call, name: str, decision: str, note: str | None, answer: str | None) -> Reply:
    """Decide one escalation. This grants nothing."""
    with call.work() as work:
        payloads = rules.resolve(_load(work, name), rules.Resolved(decision, note, answer))
        resolved = local_events.record(work, _stream(work, name), payloads)
    return Reply(resolved, f"Resolved {name}: {decision}.")


@verb("escalation:batch-approve", acts=True, formats=True)
@click.option("--ids", metavar="LIST", help="Only these, separated by commas.")
@click.option("--include-dangerous", is_flag=True, help="Also those marked dangerous.")
@click.option("--note", help="Why.")
def batch_approve(call: Call, ids: str | None, include_dangerous: bool, note: str | None) -> Reply:
    """Approve every open cmd_approval, and mark every open question answered."""
    approved, skipped = [], []
    with call.work() as work:
        waiting = (each["id"] for each in snapshots.shared(work.project, "escalation") if each["status"] == "open")
        for name in waiting if ids is None else dict.fromkeys(ids.replace(",", " ").split()):
            try:
                payloads = rules.approve_in_bulk(_load(work, name), note, include_dangerous=include_dangerous)
                approved.append(local_events.record(work, _stream(work, name), payloads))
            except LedgerError as error:
                skipped.append({"id": name, "reason": error.message})
    lines = [f"Approved {len(approved)}.", *(f"Skipped {each['id']}: {each['reason']}" for each in skipped)]
    return Reply({"approved": approved, "skipped": skipped}, "\n".join(lines))
