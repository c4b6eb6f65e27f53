"""What `pr:check-closing-keywords` and `verify:closing-keywords` share."""

import re
from typing import Any, BinaryIO

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli import output
from xledger.commands.cli.options import options, repo_option, text_in
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verbs.pr._options import NUMBER, numbers_option
from xledger.commands.services.delivery.closing_keywords import Allowed, Sources, check_keywords
from xledger.ledger.pull.closing import MODES
from xledger.ledger.wording import counted

keyword_options = options(
    click.option(
        "--mode",
        type=click.Choice(MODES),
        default="both",
        help="fp fails on a keyword that reads as not meant, intent on one that does not. By default, both.",
    ),
    click.option("--body-file", type=click.File("rb"), help="A pull request's description."),
    click.option("--commits-file", type=click.File("rb"), help="Commit messages, with a line --END-- between them."),
    click.option("--from-git-range", "span", metavar="A..B", help="The commits whose messages to read."),
    click.option("--pr", "pull", type=NUMBER, metavar="N", help="A pull request on the forge."),
    numbers_option("--allow-close", "closes", help="The issues that are done, and may be closed."),
    numbers_option(
        "--allow-known-false-positives", "mistakes", help="The issues that may be closed by such a mention."
    ),
    click.option("--one-pr-unit", "grant", metavar="GRANT", help="A person's grant to close several issues at once."),
    repo_option,
)


def sources_of(given: dict[str, Any]) -> Sources:
    def text(file: BinaryIO | None) -> str | None:
        return text_in(file, file.name) if file else None

    commits = text(given["commits_file"])
    messages = None if commits is None else re.split(r"(?m)^[ \t]*--END--[ \t]*$\n?", commits)
    return Sources(text(given["body_file"]), messages, given["span"], given["pull"], given["repo"])


def checked(caller: Caller, sources: Sources, given: dict[str, Any]) -> Reply:
    """As in Directive, the words go to stderr."""
    found = check_keywords(caller, sources, Allowed(*(given[key] for key in Allowed._fields)))
    output.show_progress("\n  ".join([f"OK: {counted(len(found.hits), 'closing keyword')}.", *map(str, found.hits)]))
    return Reply(found.as_json(), "")
