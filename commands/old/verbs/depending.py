"""What must come first."""

from functools import partial

import click

from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import reason_option, scope_argument, verb
from xledger.commands.old.call import Call
from xledger.commands.services.results import summary
from xledger.commands.services.scopes.lookup import resolve
from xledger.ledger.formats.paths import stem_of
from xledger.ledger.scope import dependencies
from xledger.projections.read import queue


@verb("scope:depend", "checkout --on basket", acts=True)
@scope_argument
@click.argument("others", metavar="[OTHER]...", nargs=-1)
@click.option("--on", "--add", "added", multiple=True, metavar="SCOPE", help="As OTHER. Repeatable.")
@click.option("--remove", "removed", multiple=True, metavar="SCOPE", help="Drop this dependency. Repeatable.")
@reason_option
def depend(
    call: Call,
    scope: str,
    others: tuple[str, ...],
    added: tuple[str, ...],
    removed: tuple[str, ...],
    reason: str | None,
) -> Reply:
    """Make SCOPE wait until each OTHER is completed. A cycle is refused."""
    if not (others or added or removed):
        raise click.UsageError("Name a scope to depend on, or one to --remove.")
    with call.acts() as acts:
        found, db = acts.load(scope), acts.work.db
        add = [acts.load(each).name for each in others + added]
        current = {stem_of(each): queue.named(db, stem_of(each)) for each in found.brief.dependencies}
        gone = {stem_of(each) if stem_of(each) in current else resolve(acts.project, each) for each in removed}
        remove = {spelling for spelling, name in current.items() if gone & {spelling, name}}
        new = [name for name in add if name not in current.values()]
        recorded = acts.briefs.apply(
            found.name, dependencies.change(found, new, remove, partial(queue.needs, db), reason)
        )
        found = acts.load(found.name)
    needs = found.brief.dependencies
    text = f"{'No-op: ' * (not recorded)}{found.name} depends on {', '.join(needs) or 'nothing'}."
    return Reply(summary(found, recorded) | {"depends_on": needs}, text)
