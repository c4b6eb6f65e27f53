from typing import Any

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.pr._keywords import checked, keyword_options, sources_of


@verb("pr:check-closing-keywords", "--from-git-range origin/main..HEAD --allow-close 412")
@keyword_options
def check_closing_keywords(caller: Caller, **given: Any) -> Reply:
    """Fail if a description or a commit message would close an issue that is not meant to be closed."""
    sources = sources_of(given)
    if not sources.are_given:
        raise click.UsageError("Give --body-file, --commits-file, --from-git-range or --pr.")
    return checked(caller, sources, given)
