import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli import output
from xledger.commands.cli.options import person_option
from xledger.commands.cli.output import NOTHING, Reply
from xledger.commands.cli.verb import verb
from xledger.ledger.errors import require_extra


@verb("serve", "--port 0", takes_actor=True, streams=True)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="The port; 0, the default, is any free one."
)
@click.option("--write", is_flag=True, help="Let the page rank, promote, requeue, comment and answer. Needs a person.")
@person_option
def serve(caller: Caller, port: int, write: bool, as_json: bool) -> Reply:
    """Serve a live page of the project on this machine alone, until Ctrl-C. Its address is the first line printed."""
    for module in ("starlette", "sse_starlette", "uvicorn"):
        require_extra("web", module)
    from xledger.commands.web import server

    def announce(address: str) -> None:
        output.print_text(
            output.json_line({"address": address, "write": write}) if as_json else address, output.stdout()
        )
        output.stdout().flush()
        does = f"writes as {caller.actor}" if write else "only reads"
        output.show_progress(f"The page {does}. Whoever has the address can use it. Ctrl-C stops it.")

    if write:
        caller = caller.confirmed("let the page write in your name")
    server.serve(caller, port, announce)
    return Reply(NOTHING, "")
