"""What to do next."""

import os

import click

from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.old.acts import Acts
from xledger.commands.old.call import Call
from xledger.commands.services.scopes import next
from xledger.commands.services.scopes.lookup import resolve
from xledger.ledger.errors import command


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
        found = next.for_scope(acts, name) if name else taken or next.best(acts)
    claimed = claim and name is not None
    lines = [f"Claimed {name}."] * claimed + [found.reason]
    if found.argv:
        inputs = (word for flag in found.needs for word in (flag, flag[2:].upper().replace("-", "_")))
        lines.append(f"Next: {command(*found.argv, *inputs)}")
    return Reply(found.as_json() | {"claimed": claimed}, "\n".join(lines))


def _claim(acts: Acts, name: str | None) -> tuple[str | None, next.Advice | None]:
    """The scope that was activated, or why none was."""
    if name is None and (name := (found := next.claimable(acts)).scope) is None:
        return None, found
    acts.call.claimed, acts.call.writer_token = True, os.environ.get("XLEDGER_WRITER_TOKEN")
    scope = acts.load(name)
    acts.briefs.apply(name, acts.activate(scope, "next --claim"))
    acts.warn_of_overlap(scope)
    return name, None
