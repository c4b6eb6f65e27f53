import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import scope_argument, text_or_stdin
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes import comments


@verb("scope:comment", 'rate-limit "Count by account, not by address"', takes_actor=True)
@scope_argument
@click.argument("text")
def comment(caller: Caller, scope: str, text: str) -> Reply:
    """Comment on a scope. Whoever picks it up is shown the comment. A TEXT of - is read from stdin."""
    made = comments.comment(caller, scope, text_or_stdin(text))
    return Reply(made.as_json(), f"Commented on {made.scope} (event {made.event.id[:12]}).")
