from typing import Any

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.pr._keywords import checked, keyword_options, sources_of


@verb("verify:closing-keywords", "--allow-close 412")
@keyword_options
def closing_keywords(caller: Caller, **given: Any) -> Reply:
    """As pr:check-closing-keywords. With no input, it reads the commits that the delivery branch lacks."""
    return checked(caller, sources_of(given), given)
