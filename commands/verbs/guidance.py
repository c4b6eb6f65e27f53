"""What to do next, and what must come first."""

import os
from functools import partial

import click

from commands import advice
from commands.acts import Acts
from commands.call import Call
from commands.naming import resolve
from commands.output import Reply
from commands.summary import summary
from commands.verb import reason_option, scope_argument, verb
from ledger.errors import command
from ledger.formats.places import stem_of
from projections import queue


@verb("next", "--claim --actor agent:7", acts=True)
@click.argument("scope", required=False)
@click.option("--claim", is_flag=True, help="First activate SCOPE, or the best ready scope. This needs no lease.")
def next_action(call: Call, scope: str | None, claim: bool) -> Reply:
    """Give the next action for SCOPE, or for the best ready scope. The action will not be refused."""
    with call.briefs(dry_run=not claim) as briefs:
        acts, taken = Acts(briefs, call), None
        name = scope and resolve(briefs.work.project, scope)
        if claim:
            name, taken = _claim(acts, name)
        found = advice.for_scope(acts, name) if name else taken or advice.best(acts)
    claimed = claim and name is not None
    lines = [f"Claimed {name}."] * claimed + [found.reason]
    if found.argv:
        inputs = (word for flag in found.needs for word in (flag, flag[2:].upper().replace("-", "_")))
        lines.append(f"Next: {command(*found.argv, *inputs)}")
    return Reply(found.as_json() | {"claimed": claimed}, "\n".join(lines))


def _claim(acts: Acts, name: str | None) -> tuple[str | None, advice.Advice | None]:
    """The scope that was activated, or why none was."""
    if name is None and (name := (found := advice.claimable(acts)).scope) is None:
        return None, found
    acts.call.claimed, acts.call.writer_token = True, os.environ.get("XLEDGER_WRITER_TOKEN")
    scope = acts.load(name)
    acts.briefs.apply(name, acts.activate(scope, "next --claim"))
    acts.warn_of_overlap(scope)
    return name, None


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
    from ledger.scope import dependencies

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
