import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.project_checks import capacity
from xledger.ledger.wording import counted


@verb("capacity:show")
@as_of_option
def show(caller: Caller, as_of: str | None) -> Reply:
    """Show how much of each kind of work is coming and was done, against its target."""
    found = capacity.show(caller, as_of)
    if found.mix is None:
        return Reply(found.as_json(), "No targets are set: policy capacityAllocation needs a window and buckets.")
    for name in found.mix.stale_epics:
        caller.warn(f"{name} counts by an estimate that is over {found.allocation['epicStalenessDays']} days old.")
    lines = [
        f"{each.id}: target {each.target:.0%}, forward {each.forward:g}, backward {each.backward:g},"
        f" deficit {each.deficit:g}, rework {each.rework:g}, cost {each.cost:g}"
        for each in found.mix.buckets
    ]
    heading = (
        f"The last {found.allocation['window']} days, by {found.mix.unit}, with {found.mix.classified} classified:"
    )
    return Reply(found.as_json(), "\n  ".join([heading, *lines]))


@verb("capacity:backfill", "--apply", takes_actor=True)
@click.option("--apply", is_flag=True, help="Change the briefs. Without this, it only says what it would do.")
@click.option("--window-only", is_flag=True, help="Only those completed in the policy's window.")
@click.option("--cache-dir", metavar="DIR", help="Accepted for Directive, if it is the project's own .deft-cache.")
def backfill(caller: Caller, apply: bool, window_only: bool, cache_dir: str | None) -> Reply:
    """Give old completed briefs a bucket, from their issue's labels and their tags, and a time, from git."""
    if cache_dir and caller.checkout.inside(cache_dir) != ".deft-cache":
        raise click.UsageError("Only this project's cache can be read. Fill it with cache:fetch-all --state all.")
    stamps = capacity.backfill(caller, apply=apply, window_only=window_only)
    lines = [f"{each.name}: {', '.join(each.metadata.values())}" for each in stamps]
    total = f"{'Stamped' if apply else 'With --apply, it would stamp'} {counted(len(stamps), 'brief')}."
    return Reply({"applied": apply, "briefs": [each._asdict() for each in stamps]}, "\n".join([*lines, total]))
