"""The reply of `scope:handoff` and `scope:claim`."""

from xledger.commands.cli.output import Reply, comment_lines
from xledger.commands.services.scopes.handoff import Issued
from xledger.ledger.errors import command


def receipt(issued: Issued) -> Reply:
    then = command(issued.next_verb, issued.scope)
    lines = [f"{issued.variable}={issued.token}", f"This is shown only once. With it set, run: {then}"]
    return Reply(issued.as_json(), "\n".join([*lines, *comment_lines(issued.comments)]))
