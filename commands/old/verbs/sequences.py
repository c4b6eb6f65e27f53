"""Ordered plans."""

from typing import BinaryIO

import click

from xledger.commands.cli.options import TEXT, as_of_option, json_in
from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.commands.services.planning import plan_sequence
from xledger.commands.work.local import local_events, snapshots
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger import plan_sequence as rules
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object, Unreadable
from xledger.ledger.wording import one_line


def _reply(sequence: Object) -> Reply:
    index, entries = sequence["current_index"], sequence["entries"]
    entry = None if sequence["exhausted"] else entries[index]
    at = entry and f"at {index + 1} of {len(entries)}: {entry['kind']} {entry['id']} {entry.get('title', '')}"
    return Reply(
        sequence | {"current": entry}, one_line(f"The ordered plan {sequence['sequence_id']} is {at or 'exhausted'}")
    )


@verb("plan-sequence:set", "--file sequence.json", acts=True)
@click.option("--file", type=click.File("rb"), help="The plan, as JSON with its `entries`.")
@click.option("--from-json", metavar="JSON", help="Or that JSON itself.")
def set_sequence(call: Call, file: BinaryIO | None, from_json: str | None) -> Reply:
    """Name the next units of work, in order. Until it is cleared, `next` offers nothing else."""
    from xledger.ledger.formats import deft_files

    if not (source := file or from_json) or (file and from_json):
        raise click.UsageError("Give --file or --from-json.")
    try:
        sequence = deft_files.read("sequence", exact_json.dumps(json_in(source)))
    except Unreadable as cause:
        raise BadUsage(
            "bad-sequence", f"That is no ordered plan: {cause}.", "Give `entries`, each with id and kind."
        ) from None
    with call.work() as work:
        authorised = {"authorized_by": sequence["authorized_by"] or call.actor}
        return _reply(local_events.begin(work, "sequence", [rules.start(sequence | authorised)]))


@verb("plan-sequence:current")
@as_of_option
def current(call: Call, as_of: str | None) -> Reply:
    """Show the entry that the ordered plan is at. Exits 1 if there is no plan, or that entry's work has ended."""
    with call.report(as_of) as project:
        sequence = rules.require_set(snapshots.latest(project, "sequence"))
        if not (as_of or sequence["exhausted"]):
            plan_sequence.open_scopes(UnitOfWork(project), rules.current(sequence))
    return _reply(sequence)


@verb("plan-sequence:advance", acts=True)
def advance(call: Call) -> Reply:
    """Complete the current entry. After the last, the plan is exhausted."""
    with call.work() as work:
        return _reply(
            local_events.extend(work, "sequence", rules.advance(rules.require_set(plan_sequence.latest(work.project))))
        )


@verb("plan-sequence:clear", acts=True)
def clear(call: Call) -> Reply:
    """Drop the ordered plan, so that the queue counts again."""
    with call.work() as work:
        if cleared := plan_sequence.latest(work.project) is not None:
            local_events.extend(work, "sequence", [rules.Cleared()])
    return Reply({"cleared": cleared}, "Cleared the ordered plan." if cleared else "No-op: there is no ordered plan.")


@verb("verify:plan-sequence", "--target-kind issue --target 412")
@click.option(
    "--target-kind", "kind", type=click.Choice(rules.KINDS), required=True, help="What you are about to start."
)
@click.option("--target", type=TEXT, required=True, help="Its id, issue or title.")
def verify(call: Call, kind: str, target: str) -> Reply:
    """Check that this is the entry that the ordered plan is at."""
    with call.judging() as acts:
        entry = rules.current(rules.require_set(plan_sequence.latest(acts.project)))
        rules.verify(entry, kind, target)
        plan_sequence.open_scopes(acts.work, entry)
    return Reply({"ok": True, "entry": entry}, f"OK: the ordered plan is at {one_line(entry['id'])}.")
