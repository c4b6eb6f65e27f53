"""The options and the wording that the `cache:` verbs share with `triage:bootstrap`."""

from typing import BinaryIO

import click

from xledger.commands.adapters.issue_cache import SOURCE
from xledger.commands.cli.options import json_in, options, repo_option
from xledger.commands.services.triage.cache import Filled, FillRequest, JsonFile
from xledger.ledger.wording import counted

_MAX_FILE_BYTES = 256 << 20

source_option = click.option(
    "--source", type=click.Choice([SOURCE]), expose_value=False, help="Where issues come from. There is one choice."
)
ttl_option = click.option(
    "--ttl-seconds", type=click.IntRange(0, 10**9), metavar="N", help="How long until an entry expires (7 days)."
)
fill_options = options(
    source_option,
    repo_option,
    click.option("--from-file", type=click.File("rb"), help="Read the JSON of `gh issue list` or of the REST API."),
    click.option("--state", type=click.Choice(["open", "closed", "all"]), help="Which issues to fetch (open)."),
    click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the newest N."),
    click.option("--batch-size", type=click.IntRange(1), default=100, metavar="N", help="Issues to a page (100)."),
    click.option("--delay-ms", type=click.IntRange(0, 10**7), default=0, metavar="N", help="Wait between pages."),
    ttl_option,
    click.option(
        "--force", is_flag=True, expose_value=False, help="Accepted for Directive. A fetch skips no fresh issue."
    ),
)


def fill_request(
    repo: str | None,
    from_file: BinaryIO | None,
    state: str | None,
    limit: int | None,
    batch_size: int,
    delay_ms: int,
    ttl_seconds: int | None,
) -> FillRequest:
    """The values of `fill_options`, with the file read."""
    file = JsonFile(from_file.name, json_in(from_file, _MAX_FILE_BYTES)) if from_file else None
    return FillRequest(repo, file, state, limit, batch_size, delay_ms, ttl_seconds)


def filled_line(filled: Filled) -> str:
    resumed = ", resuming an earlier fetch" if filled.resumed else ""
    return f"Cached {counted(filled.issues_written, 'issue')} of {filled.repo}{resumed}."
