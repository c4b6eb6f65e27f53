"""The MCP server. Each tool is a verb, so it runs the same rules in the same unit of work."""

import json
from typing import Any

import anyio
import click
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from xledger.commands.cli import main
from xledger.commands.cli.options import Seconds
from xledger.commands.cli.verb import Verb
from xledger.commands.old.call import Call
from xledger.ledger import __version__
from xledger.ledger.errors import BadUsage, LedgerError
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.tokens import without_tokens

_READING = ("scope:list", "scope:show")
_VERBS = (
    *("next", *_READING, "scope:create", "scope:promote", "scope:activate", "scope:claim", "scope:block"),
    *("scope:unblock", "evidence:record", "verify:ac", "review:record", "scope:complete"),
)
# A tool reads no file of the caller's choosing, goes over no cap, and stays in this project.
_WITHHELD = ("project_root", "as_json", "offline", "force", "batch", "file", "source")
_INSTRUCTIONS = "Call next, do what it says, and call it again. Its action scope:promote is the tool scope_promote."


def serve(call: Call) -> None:
    verbs = {name.replace(":", "_"): main.verb_named(name) for name in _VERBS}
    tools = [_tool(name, each) for name, each in verbs.items()]

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        warnings: list[str] = []
        try:
            if params.name not in verbs:
                raise BadUsage("unknown-verb", f"There is no tool {params.name}.", f"Use one of {', '.join(verbs)}.")
            verb = verbs[params.name]
            with (
                main.explained(str(verb.name)),
                verb.make_context(verb.name, _argv(call, verb, params.arguments or {})) as parsed,
            ):
                reply, _ = verb.perform(parsed.params, warnings)
        except LedgerError as error:
            return _result({"error": error.as_json()}, warnings, failed=True)
        if isinstance(reply.data, dict) and "needs" in reply.data:
            reply.data["needs"] = ["--report" if each == "--file" else each for each in reply.data["needs"]]
        return _result(reply.data, warnings, failed=bool(reply.exit_code))

    async def run() -> None:
        server = Server(
            "xledger", version=__version__, instructions=_INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
        )
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    # While one connection stays open, closing another does not fold the write-ahead log back in.
    with call.reading():
        anyio.run(run)


def _inputs(verb: Verb) -> dict[str, click.Parameter]:
    """By the name of each flag, or of each argument."""
    offered = (each for each in verb.params if each.name not in _WITHHELD)
    return {
        "scope" if each.name == "references" else each.opts[0].lstrip("-").replace("-", "_"): each for each in offered
    }


def _tool(name: str, verb: Verb) -> types.Tool:
    inputs = _inputs(verb)
    required = [key for key, each in inputs.items() if each.required or each.nargs == -1]
    properties = {key: _schema(each) for key, each in inputs.items()}
    return types.Tool(
        name=name,
        description=verb.help,
        input_schema={"type": "object", "properties": properties, "required": required, "additionalProperties": False},
        annotations=types.ToolAnnotations(read_only_hint=verb.name in _READING, open_world_hint=False),
    )


def _schema(param: click.Parameter) -> Object:
    kinds = {click.types.BoolParamType: "boolean", click.IntRange: "integer", Seconds: "number"}
    schema: Object = {"type": "object" if param.name == "report" else kinds.get(type(param.type), "string")}
    if isinstance(param.type, click.Choice):
        schema["enum"] = list(param.type.choices)
    told = {"description": getattr(param, "help", None) or "The scope's name, or a unique part of it."}
    return ({"type": "array", "items": schema} if param.multiple else schema) | told


def _argv(call: Call, verb: Verb, arguments: Object) -> list[str]:
    inputs, options, operands = _inputs(verb), [], []
    if unknown := sorted(arguments.keys() - inputs.keys()):
        raise BadUsage("bad-usage", f"There is no input {unknown[0]}.", f"Use {', '.join(inputs)}.")
    for key, given in arguments.items():
        for value in given if isinstance(given, list) else [given]:
            text = value if isinstance(value, str) else json.dumps(value)
            if isinstance(inputs[key], click.Argument):
                operands += [text] * (value is not None)
            elif value is not None and value is not False:
                options.append(inputs[key].opts[0] + f"={text}" * (value is not True))
    known = {flag for each in verb.params for flag in each.opts}
    defaults = [each for each in call.flags() if each.partition("=")[0] in known]
    return without_tokens([exact_json.encodable(each) for each in (*defaults, *options, "--", *operands)])


def _result(data: object, warnings: list[str], *, failed: bool) -> types.CallToolResult:
    text = exact_json.dumps(data if isinstance(data, dict) else {"result": data})
    texts = [text, *(f"Warning: {each}" for each in dict.fromkeys(warnings))]
    content: list[Any] = [types.TextContent(type="text", text=each) for each in texts]
    return types.CallToolResult(content=content, structured_content=json.loads(text), is_error=failed)
