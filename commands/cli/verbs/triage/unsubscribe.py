from typing import Any

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.triage._subscriptions import changed, exactly_one, subject_options
from xledger.commands.services.triage import subscribe


@verb("triage:unsubscribe", "--label bug", takes_actor=True)
@subject_options
def remove(caller: Caller, **given: Any) -> Reply:
    """Take back what triage:subscribe did."""
    return changed(subscribe.unsubscribe(caller, *exactly_one(given)))
