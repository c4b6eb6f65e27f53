import os

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option
from xledger.commands.cli.out_files import created, new_file
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.ledger.wording import counted

_HEAD_BYTES = 300


@verb("report", "--out report.html")
@click.option(
    "--out", required=True, metavar="FILE", help="The page to write. If the file exists, it must be an earlier report."
)
@as_of_option
def report(caller: Caller, out: str, as_of: str | None) -> Reply:
    """Write the page that serve shows as one offline HTML file, as it is now or was at one moment."""
    from xledger.commands.services.page.offline import offline_page
    from xledger.projections.reports.html.page import GENERATOR_TAG

    if GENERATOR_TAG.encode() not in _head_of(out):
        new_file(out)
    page = offline_page(caller, as_of)
    with created(out) as file:
        file.writelines(page.parts)
    return Reply({"out": out, "scopes": page.scope_count}, f"Wrote {out}, with {counted(page.scope_count, 'scope')}.")


def _head_of(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(_HEAD_BYTES)
