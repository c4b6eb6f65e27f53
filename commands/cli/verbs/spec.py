import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import check_option, options
from xledger.commands.cli.output import Reply, rendered
from xledger.commands.cli.verb import verb
from xledger.commands.services.documents.pages import render_specification
from xledger.projections.pages.specification import Options

page_options = options(
    click.option(
        "--include-scopes",
        type=click.Choice(["off", "current", "all"]),
        default="off",
        help="List the pending and active scopes, or the completed ones too.",
    ),
    click.option(
        "--include-legacy-artifacts",
        type=click.Choice(["on", "off"]),
        default="off",
        help="Show the narrative LegacyArtifacts.",
    ),
    click.option(
        "--item-depth", type=click.IntRange(0, 100), default=3, metavar="N", help="Levels of items to show (3)."
    ),
)


@verb("spec:render", "--include-scopes=current", takes_actor=True)
@page_options
@check_option
def render(caller: Caller, include_scopes: str, include_legacy_artifacts: str, item_depth: int, check: bool) -> Reply:
    """Write SPECIFICATION.md from the specification, which must be approved."""
    wanted = Options(include_legacy_artifacts, include_scopes, item_depth)
    return rendered(*render_specification(caller, wanted, check=check))
