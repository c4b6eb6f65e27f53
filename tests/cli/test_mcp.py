"""The MCP server, through the SDK's own client."""

import json
import shlex
import sys
from contextlib import asynccontextmanager

import anyio
import psutil
from mcp import Client, StdioServerParameters

from tests.hosts.calls import Session
from tests.support.world import XLEDGER, World, posix_only, verdict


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


@asynccontextmanager
async def connected(world, *flags):
    async with Client(StdioServerParameters(command=XLEDGER, args=["mcp", *flags], cwd=world.root)) as client:
        yield client


def test_inputs_are_taken_as_the_command_line_takes_them(world):
    token = "xlw_" + "0" * 48

    async def session():
        async with connected(world, "--actor=server") as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            name = (await call("scope_create", title=412, item=f"Never show {token}", parent=None))["name"]
            await call("scope_promote", scope=name, actor="ann")
            await call("scope_activate", scope=name)
            assert (await call("evidence_record", scope=name, item=1, kind="TEST", pointer="p"))["unmet"] == []
            assert (await call("review_record", scope=name, report=json.dumps(verdict())))["outcome"] == "passed"
            for tool, bad in (
                ("scope_create", {"title": " "}),
                ("scope_list", {"folder": ["done"]}),
                ("scope_list", {"limit": -1}),
                ("scope_list", {"as_of": "whenever"}),
                ("scope_promote", {}),
                ("scope_promote", {"scope": name, "force": True}),
                ("scope_claim", {"scope": name}),
                ("review_record", {"scope": name}),
                ("scope_complete", {"scope": name, "non_delivery": "lost"}),
            ):
                assert (await call(tool, **bad))["error"]["code"] == "bad-usage", (tool, bad)
            await call("scope_complete", scope=name, pr=9)
            assert await call("scope_show", scope=name) == world.json("scope:show", name)
            return name

    events = {each["type"]: each for each in world.json("ledger:log", "--scope", anyio.run(session))}
    assert (events["scope.promoted"]["actor"], events["scope.activated"]["actor"]) == ("ann", "server")
    assert events["scope.completed"]["data"]["delivery"] == {"pr": "9"}
    assert token not in json.dumps(events)


@posix_only
def test_the_server_answers_while_a_command_runs(world):
    wait = "import os, time\nopen('started', 'w').close()\nwhile not os.path.exists('go'): time.sleep(0.02)"
    name = world.add("work", "running", acceptance={"commands": [shlex.join([sys.executable, "-S", "-c", wait])]})
    world.ok("ledger:record")
    results = []

    async def verify(client):
        results.append(await client.call_tool("verify_ac", {"scope": name, "timeout": 30}))

    async def session():
        async with connected(world) as client, anyio.create_task_group() as tasks:
            tasks.start_soon(verify, client)
            with anyio.fail_after(60):
                while not (world.root / "started").exists():
                    await anyio.sleep(0.02)
            await client.call_tool("scope_list", {})
            world.put("go", "")

    anyio.run(session)
    assert results[0].structured_content["ok"]


@posix_only
def test_a_cancelled_call_kills_its_command_and_records_nothing(repo, tmp_path):
    name, pid_file = repo.create("Work", "It works", then=["promote", "activate"]), tmp_path / "pid"

    async def until(is_done):
        with anyio.fail_after(30):
            while not is_done():
                await anyio.sleep(0.02)

    async def session():
        async with connected(repo) as client:
            async with anyio.create_task_group() as calls:
                command = f"echo $$ > {pid_file}; exec sleep 600"
                calls.start_soon(client.call_tool, "evidence_run", {"scope": name, "item": 1, "command": command})
                await until(lambda: pid_file.is_file() and pid_file.read_text())
                assert not (await client.call_tool("scope_list", {})).is_error
                calls.cancel_scope.cancel()
            await until(lambda: not psutil.pid_exists(int(pid_file.read_text())))
            assert not repo.json("ledger:log", "--type=evidence.ran")
            return await client.call_tool("evidence_run", {"scope": name, "item": 1, "command": "true"})

    assert anyio.run(session).structured_content["evidence"] == ["1"]


def test_a_new_scope_can_be_given_its_checks(world):
    async def session():
        async with connected(world) as client:
            await client.call_tool("scope_create", {"title": "Work", "item": ["A", "B"], "check": ["", "make b"]})

    anyio.run(session)
    assert ["make b" in json.dumps(item) for item in world.plan("*work")["items"]] == [False, True]


def test_a_command_meets_the_hooks_gates_on_a_host_that_names_no_session(repo):
    name = repo.create("Work", "It works", then=["promote", "activate"])
    repo.set_policy(runtimeAuthority={"enabled": True, "denyPaths": ["secrets"]})
    cursor = Session(repo, host="cursor").start()
    cursor.ok("session:ready")

    async def session():
        async with connected(repo) as client:
            given = {"scope": name, "item": 1, "command": "rm secrets/k", "session_id": cursor.id}
            return await client.call_tool("evidence_run", given)

    assert anyio.run(session).structured_content["error"]["code"] == "outside-path-fence"


def test_a_call_acts_as_the_session_that_codex_names_and_in_the_worktree_that_it_gives(repo, tmp_path):
    there, outside = repo.worktree("there"), World(tmp_path / "outside")
    outside.ok("init")

    async def session():
        async with connected(repo) as client:

            async def ready(meta, **inputs):
                return (await client.call_tool("session_ready", inputs, meta=meta)).structured_content

            assert (await ready(None))["error"]["code"] == "no-session-id"
            assert (await ready({"sessionId": "a"}, worktree=str(outside.root)))["error"]["code"] == "bad-usage"
            await ready({"sessionId": "a", "threadId": "child"}, worktree=str(there.root))

    anyio.run(session)
    [lease] = repo.json("occupancy:show")
    assert (lease["session_id"], lease["worktree_path"]) == ("host:codex:v1:YQ", str(there.root))
