"""Serving the ledger to an agent."""

from commands.call import Call
from commands.output import NOTHING, Reply
from commands.verb import verb
from ledger.errors import require_extra


@verb("mcp", "--actor agent:7", acts=True)
def mcp(call: Call) -> Reply:
    """Serve the everyday verbs as MCP tools, on stdin and stdout. None of them needs a person."""
    require_extra("mcp", "mcp")
    from commands.mcp_server import serve

    serve(call)
    return Reply(NOTHING, "")
