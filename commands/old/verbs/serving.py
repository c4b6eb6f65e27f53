"""Serving the ledger to an agent."""

from xledger.commands.cli.output import NOTHING, Reply
from xledger.commands.cli.verb import verb
from xledger.commands.old.call import Call
from xledger.ledger.errors import require_extra


@verb("mcp", "--actor agent:7", acts=True)
def mcp(call: Call) -> Reply:
    """Serve the everyday verbs as MCP tools, on stdin and stdout. None of them needs a person."""
    require_extra("mcp", "mcp")
    from xledger.commands.mcp import serve

    serve(call)
    return Reply(NOTHING, "")
