"""What `scope:complete`, `scope:fail` and `scope:cancel` share."""

import click

from xledger.commands.cli.output import Reply, change_line
from xledger.commands.services.scopes.ending import Ended
from xledger.ledger.scope.events import Delivered

cascade_option = click.option("--cascade", is_flag=True, help="Also cancel its unfinished children, at any depth.")


def ended(label: str, done: Ended) -> Reply:
    lines = [
        f"Recorded the delivery of {each.scope.name}, which was completed already."
        if any(event.type == Delivered.TYPE for event in each.events)
        else change_line(label, each)
        for each in done.changes
    ]
    return Reply(done.as_json(), "\n".join([*lines, *(change_line("Cancelled", each) for each in done.cascaded)]))
