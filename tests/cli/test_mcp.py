"""The MCP server, through the SDK's own client."""

import anyio
from mcp import Client, StdioServerParameters

from tests.support.world import XLEDGER, verdict


def test_an_agent_takes_work_from_ready_to_done(repo):
    repo.set_policy(requireReview=True)

    async def session():
        server = StdioServerParameters(command=XLEDGER, args=["mcp", "--actor=agent:7"], cwd=repo.root)
        async with Client(server) as client:

            async def call(tool, fails=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == fails, result
                return result.structured_content

            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert not any(word in name for name in tools for word in ("waive", "authz", "decide", "authorize"))
            assert "force" not in tools["scope_promote"].input_schema["properties"]
            name = (await call("scope_create", title="--help", item=["It works"]))["name"]
            await call("scope_promote", scope=name)
            assert (await call("next", claim=True))["action"] == "evidence:record"
            assert (await call("scope_complete", fails=True, scope=name))["error"]["code"] == "evidence-missing"
            for bad in ({}, {"scope": name, "project_root": "/"}, {"scope": [name, name]}):
                assert (await call("scope_show", fails=True, **bad))["error"]["code"] == "bad-usage"
            repo.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")
            await call("review_record", scope=name, report=verdict())
            await call("scope_complete", scope=name)
            return (await call("scope_list", folder=["completed"]))["result"]

    [done] = anyio.run(session)
    assert (done["title"], repo.json("ledger:log", "--type=scope.completed")[0]["actor"]) == ("--help", "agent:7")
