import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.pulls.release_notes import release_notes


@verb("release:notes", "v1.3.0 origin/main", takes_format=True)
@click.argument("start", metavar="FROM")
@click.argument("end", metavar="TO")
def notes(caller: Caller, start: str, end: str) -> Reply:
    """Write what landed between two git refs, by tag and epic and with its proof, as Markdown."""
    found = release_notes(caller, start, end)
    return Reply(found.as_json(), found.as_markdown())
