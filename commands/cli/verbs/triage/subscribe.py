from typing import Any

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.triage._subscriptions import changed, exactly_one, subject_options
from xledger.commands.services.triage import subscribe


@verb("triage:subscribe", "--label bug", takes_actor=True)
@subject_options
def add(caller: Caller, **given: Any) -> Reply:
    """Have the queue take a label, a milestone or one issue."""
    return changed(subscribe.subscribe(caller, "triage:subscribe", *exactly_one(given)))
