import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply, comment_lines
from xledger.commands.cli.verb import verb
from xledger.commands.services.planning import next as planning
from xledger.ledger.errors import command


@verb("next", "--claim --actor agent:7", takes_actor=True)
@click.argument("scope", required=False)
@click.option("--claim", is_flag=True, help="First activate SCOPE, or the best ready scope. This needs no lease.")
@click.option("--tag", "tags", multiple=True, help="Choose only among the scopes with this tag. Repeatable.")
def next_action(caller: Caller, scope: str | None, claim: bool, tags: tuple[str, ...]) -> Reply:
    """Give the next action for SCOPE, or for the best ready scope. The action that it gives will not be refused."""
    found = planning.next_action(caller, scope, claim=claim, tags=tags)
    advice = found.advice
    lines = [f"Claimed {advice.scope}.", advice.reason] if found.claimed else [advice.reason]
    lines += comment_lines(found.comments)
    if told := advice.scope is None and planning.needs_attention(caller):
        lines.append(f"{told}. See: {command('attention')}")
    if advice.argv:
        inputs = (word for flag in advice.needs for word in (flag, flag[2:].upper().replace("-", "_")))
        lines.append(f"Next: {command(*advice.argv, *inputs)}")
    return Reply(found.as_json() | ({"attention": told} if told else {}), "\n".join(lines))
