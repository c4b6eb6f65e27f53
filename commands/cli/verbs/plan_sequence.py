from typing import BinaryIO

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option, json_in
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.planning import plan_sequence
from xledger.ledger.wording import one_line


@verb("plan-sequence:set", "--file sequence.json", takes_actor=True)
@click.option("--file", type=click.File("rb"), help="The plan, as JSON with its `entries`.")
@click.option("--from-json", metavar="JSON", help="Or that JSON itself.")
def set_plan(caller: Caller, file: BinaryIO | None, from_json: str | None) -> Reply:
    """Name the next units of work, in order. Until it is cleared, `next` offers nothing else."""
    source = file or from_json
    if not source or (file and from_json):
        raise click.UsageError("Give --file or --from-json.")
    position = plan_sequence.set_plan(caller, json_in(source))
    path = caller.checkout.full(".deft/plan-sequence.json")
    return _reply(position)._replace(data=position.as_json() | {"ok": True, "path": path, "sequence": position.plan})


@verb("plan-sequence:current")
@as_of_option
def current(caller: Caller, as_of: str | None) -> Reply:
    """Show the entry that the ordered plan is at. Exits 1 if there is no plan, or that entry's work has ended."""
    return _reply(plan_sequence.current(caller, as_of))


@verb("plan-sequence:advance", takes_actor=True)
def advance(caller: Caller) -> Reply:
    """Complete the current entry. After the last, the plan is exhausted."""
    return _reply(plan_sequence.advance(caller))


@verb("plan-sequence:clear", takes_actor=True)
def clear(caller: Caller) -> Reply:
    """Drop the ordered plan, so that `next` chooses from the queue again."""
    cleared = plan_sequence.clear(caller)
    return Reply({"cleared": cleared}, "Cleared the ordered plan." if cleared else "No-op: there is no ordered plan.")


def _reply(position: plan_sequence.Position) -> Reply:
    plan, where = position.plan, "exhausted"
    if entry := position.entry:
        count = f"{plan['current_index'] + 1} of {len(plan['entries'])}"
        where = f"at {count}: {entry['kind']} {entry['id']} {entry.get('title', '')}"
    return Reply(position.as_json(), one_line(f"The ordered plan {plan['sequence_id']} is {where}"))
