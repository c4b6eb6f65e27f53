"""The reply of `scope:handoff` and `scope:claim`."""

from xledger.commands.cli.output import Reply
from xledger.commands.services.scopes.handoff import Issued
from xledger.ledger.errors import command


def receipt(issued: Issued) -> Reply:
    then = command(issued.next_verb, issued.scope)
    return Reply(
        issued.as_json(), f"{issued.variable}={issued.token}\nThis is shown only once. With it set, run: {then}"
    )
