"""The MCP server, as a real process. It is spoken to directly, since the SDK's client hides its exit code."""

import json
from threading import Timer

from tests.support.scenarios.stage import prepares
from tests.support.world import Result, finish

GREETING = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


@prepares("mcp")
def serve(stage):
    def tell(method, **message):
        server.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, **message}).encode() + b"\n")
        server.stdin.flush()

    def ask(method, **params):
        tell(method, id=next(numbers), params=params)
        return json.loads(server.stdout.readline())["result"]

    def see(scenario, tool, **arguments):
        result = ask("tools/call", name=tool, arguments=arguments)
        stage.keep(scenario, Result(int(result["isError"]), json.dumps(result["structuredContent"]), ""))

    words, numbers = stage.example_words(), iter(range(1, 100))
    with stage.start(*words) as server:
        deadline = Timer(120, server.kill)  # a server that never answers would otherwise hang the test
        deadline.start()
        try:
            ask("initialize", **GREETING)
            tell("notifications/initialized")
            stage.record["tools"] = ask("tools/list")["tools"]
            see("example", "scope_create", title="Rate-limit")
            see("a list", "scope_list")
            see("scope-not-found", "scope_show", scope="nothing")
            see("unknown-verb", "nothing")
        finally:
            deadline.cancel()
        stage.keep_example(words, finish(server))
