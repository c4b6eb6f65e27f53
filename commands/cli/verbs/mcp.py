from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import NOTHING, Reply
from xledger.commands.cli.verb import verb
from xledger.ledger.errors import require_extra


@verb("mcp", "--actor agent:7", takes_actor=True)
def mcp(caller: Caller) -> Reply:
    """Serve the everyday verbs as MCP tools, on stdin and stdout. None of them needs a person."""
    require_extra("mcp", "mcp")
    from xledger.commands.mcp.server import serve

    serve(caller)
    return Reply(NOTHING, "")
