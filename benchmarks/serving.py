"""A transition through an MCP server that is already running."""

import statistics
import time
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from benchmarks.project import SESSION, name_of
from benchmarks.timing import program


def transition_seconds(root: Path, scopes: int, rounds: int) -> float:
    """The median, as the SDK's own client sees it. It blocks and unblocks active scopes."""

    async def session() -> list[float]:
        times, variables = [], {"CLAUDE_CODE_SESSION_ID": SESSION}
        async with Client(
            StdioServerParameters(command=program("xledger"), args=["mcp"], cwd=root, env=variables)
        ) as client:
            for number in range(rounds + 1):
                for tool in ("scope_block", "scope_unblock"):
                    started = time.perf_counter()
                    result = await client.call_tool(tool, {"scope": name_of(int(scopes * 0.65) + number)})
                    times.append(time.perf_counter() - started)
                    assert result.structured_content["changed"], result
        return times[2:]

    return statistics.median(anyio.run(session))
