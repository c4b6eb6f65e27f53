from typing import BinaryIO

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import Instant, scope_argument
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.planning.decompose import Draft
from xledger.commands.services.planning.decompose import decompose as decompose_scope
from xledger.ledger.formats.decomposition import MAX_DRAFT_BYTES
from xledger.ledger.wording import counted


@verb("scope:decompose", "checkout --draft stories.json --check", takes_actor=True)
@scope_argument
@click.option("--draft", type=click.File("rb"), required=True, help="The stories, as JSON.")
@click.option("--check", is_flag=True, help="Only validate the draft. This needs no grant.")
@click.option("--date", type=Instant(), help="The date in the stories' names, if not today's.")
@click.option("--force", is_flag=True, help="Go over the WIP cap, on record.")
def decompose(caller: Caller, scope: str, draft: BinaryIO, check: bool, date: str | None, force: bool) -> Reply:
    """Make a draft's stories the pending children of SCOPE. A person must have granted exactly that draft."""
    content = draft.read(MAX_DRAFT_BYTES + 1)  # one byte more shows that it is too long
    done = decompose_scope(caller, scope, Draft(draft.name, content), date=date, force=force, dry_run=check)
    if check:
        outcome = "VALIDATED"
    elif done.changed:
        outcome = "Created"
    else:
        outcome = "No-op: it has"
    heading = f"{outcome} {counted(len(done.children), 'task')}:"
    return Reply(done.as_json(), "\n  ".join([heading, *(child.place.path for child in done.children)]))
