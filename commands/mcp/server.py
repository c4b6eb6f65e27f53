"""Serving the tools on stdin and stdout."""

import inspect
import json
import threading
from typing import Any

import anyio
import anyio.to_thread
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from xledger.commands.adapters.caller import Caller
from xledger.commands.mcp.inputs import Answer, Tool
from xledger.commands.mcp.tools import TOOLS
from xledger.commands.services.connection import held_open
from xledger.commands.services.service import system_errors_explained
from xledger.ledger import __version__
from xledger.ledger.errors import BadUsage, LedgerError
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.lease.owners import host_owner

_INSTRUCTIONS = (
    "Call session_ready before you write. Then call next, do what it says, and call it again."
    " Its action scope:promote is the tool scope_promote. In a git worktree of your own, give each call `worktree`."
)


def serve(caller: Caller) -> None:
    listed = [_described(name, tool) for name, tool in TOOLS.items()]

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        # In a worker thread, so that the server goes on answering while a service waits or runs a command.
        cancelled = threading.Event()
        calling = caller.as_server(_session_named(params))._replace(is_cancelled=cancelled.is_set)
        try:
            return await anyio.to_thread.run_sync(
                _call, calling, params.name, params.arguments or {}, abandon_on_cancel=True
            )
        finally:
            cancelled.set()

    async def run() -> None:
        server = Server(
            "xledger", version=__version__, instructions=_INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
        )
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    with held_open(caller):
        anyio.run(run)


def _session_named(params: types.CallToolRequestParams) -> str | None:
    """Codex gives its servers no variables, and names the session with each call."""
    meta = exact_json.object_of(params.model_dump(by_alias=True).get("_meta"))
    return host_owner("codex", exact_json.text_of(meta.get("sessionId") or meta.get("threadId")))


def _described(name: str, tool: type[Tool]) -> types.Tool:
    return types.Tool(
        name=name,
        description=inspect.getdoc(tool),
        input_schema=tool.input_schema(),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.reads_only, destructive_hint=tool.runs_commands, open_world_hint=False
        ),
    )


def _call(server: Caller, name: str, arguments: Object) -> types.CallToolResult:
    warnings: list[str] = []
    try:
        tool = _parsed(name, arguments)
        with system_errors_explained():  # the project may have been removed since the server started
            caller = tool.caller(server, warnings.append)
        answer = tool.run(caller)
    except LedgerError as error:
        answer = Answer({"error": error.as_json()}, failed=True)
    text = exact_json.dumps(answer.data if isinstance(answer.data, dict) else {"result": answer.data})
    texts = [text, *(f"Warning: {each}" for each in dict.fromkeys(warnings))]
    content: list[Any] = [types.TextContent(type="text", text=each) for each in texts]
    return types.CallToolResult(content=content, structured_content=json.loads(text), is_error=answer.failed)


def _parsed(name: str, arguments: Object) -> Tool:
    if name not in TOOLS:
        raise BadUsage("unknown-verb", f"There is no tool {name}.", f"Use one of {', '.join(TOOLS)}.")
    try:
        return TOOLS[name].model_validate(arguments)
    except ValidationError as error:
        first = error.errors()[0]
        where, cause = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        message = f"There is no input {where}." if first["type"] == "extra_forbidden" else f"Input {where}: {cause}."
        raise BadUsage("bad-usage", message, f"The inputs are {', '.join(TOOLS[name].model_fields)}.") from None
