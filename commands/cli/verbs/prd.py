from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import check_option
from xledger.commands.cli.output import Reply, rendered
from xledger.commands.cli.verb import verb
from xledger.commands.services.documents.pages import render_requirements


@verb("prd:render", "--check", takes_actor=True)
@check_option
def render(caller: Caller, check: bool) -> Reply:
    """Write PRD.md, the specification's narratives for stakeholders."""
    return rendered(*render_requirements(caller, check=check))
