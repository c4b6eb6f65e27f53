import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import dry_run_option, key_option, person_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.imports import trackers
from xledger.ledger.wording import counted, first_few


@verb("import", "beads issues.jsonl", takes_actor=True)
@click.argument("source", type=click.Choice(trackers.SOURCES), metavar="beads|backlog-md")
@click.argument("path", type=click.Path(exists=True))
@click.option("--as-proposed", is_flag=True, help="Bring only the unfinished items, and only propose them.")
@dry_run_option
@key_option
@person_option
def import_items(caller: Caller, source: str, path: str, as_proposed: bool, dry_run: bool, key: str | None) -> Reply:
    """Adopt the items of beads, from the output of `bd export`, or of Backlog.md, from its folder.

    What cannot be carried is listed. A second run brings only new items and new comments.
    """
    done = trackers.bring(caller, source, path, key, as_proposed=as_proposed, dry_run=dry_run)
    what = f"{counted(len(done.adopted), 'item')} and {counted(done.comments, 'comment')}"
    lines = [
        f"{'Would adopt' if dry_run else 'Adopted'} {what}."
        + f" {done.known} had been brought before." * bool(done.known)
    ]
    lines += (f"Not carried: {lost}: {', '.join(first_few(ids, 8))}" for lost, ids in done.not_carried.items())
    return Reply(done.as_json() | {"dry_run": dry_run}, "\n".join(lines))
