import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import dry_run_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.swarm.closing import Sweep, sweep

cohort_option = click.option("--cohort", "patterns", multiple=True, metavar="GLOB", help="The briefs of the cohort.")


@verb("swarm:complete-cohort", "--cohort 'xbrief/active/*.json'", takes_actor=True)
@click.argument("references", metavar="[SCOPE]...", nargs=-1)
@cohort_option
@dry_run_option
def complete_cohort(caller: Caller, references: tuple[str, ...], patterns: tuple[str, ...], dry_run: bool) -> Reply:
    """Complete each story through its gates, and then each parent whose children are done. Exits 1 if any fails."""
    done = sweep(caller, [*references, *patterns], dry_run=dry_run)
    return Reply(done.as_json(), "\n".join(lines_of(done)), int(bool(done.errors)))


def lines_of(done: Sweep) -> list[str]:
    steps = [f"{each.action}: {each.kind} {each.name}: {each.detail}" for each in (*done.stories, *done.parents)]
    return steps + ["That was a dry run, so nothing was recorded."] * done.dry_run
