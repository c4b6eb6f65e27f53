from typing import Any

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    reason_option,
    repo_option,
)
from xledger.commands.cli.output import Reply, moved, moved_each
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes import transitions


@verb("scope:promote", "rate-limit", takes_actor=True)
@click.argument("references", metavar="[SCOPE]...", nargs=-1)
@click.option("--batch", is_flag=True, help="Promote the scopes given or, with none given, every proposed one.")
@click.option("--force", is_flag=True, help="Go over the WIP cap, on record.")
@click.option("--from-issue", metavar="N", help="Promote this issue's scope, if the issue was accepted.")
@repo_option
@click.option("--strict", is_flag=True, help="With --from-issue: refuse an issue that has not been triaged.")
@click.option("--force-no-cache", is_flag=True, help="With --from-issue: go on whatever was decided about the issue.")
@click.option("--path", metavar="SCOPE", help="With --from-issue: which scope, if the issue has several.")
@reason_option
def promote(
    caller: Caller,
    references: tuple[str, ...],
    batch: bool,
    force: bool,
    from_issue: str | None,
    path: str | None,
    reason: str | None,
    **about_issue: Any,
) -> Reply:
    """Accept proposed work: move it to pending/, and write its acceptance clauses into the brief."""
    references += (path,) if path else ()
    if (batch or len(references) > 1) and not from_issue:
        done = transitions.promote_batch(caller, references, reason, force=force)
        return moved_each("Promoted", done)._replace(exit_code=int(bool(done.skipped)))
    if batch or len(references) > 1 or not (references or from_issue):
        raise click.UsageError("Name scopes or one issue, or pass --batch.")
    if not from_issue:
        return moved("Promoted", transitions.promote(caller, references[0], reason, force=force))
    from xledger.commands.services.triage.promote import promote_issue

    return moved("Promoted", promote_issue(caller, from_issue, references, reason, force=force, **about_issue))
