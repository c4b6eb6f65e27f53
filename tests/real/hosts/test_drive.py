"""`drive` with real agents: by `--agent`, and by the user's own commands."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests.real.hosts import wire
from tests.real.hosts.steps import PROOF, denied, run, sessions_on, write
from tests.support.world import XLEDGER, verdict

PRICES = {"input": 2, "cacheRead": 1, "output": 10}
LIMIT = 35
"""Seconds for a phase. It is ample for a host to start and play a few turns on a busy machine."""
FINDING = "door|src/door.py|It has no key"
BUILDING, REVIEWING, FIXING = (f"You are {each} the scope" for each in ("building", "reviewing", "fixing"))


def prove(host):
    yield from run(host, f"echo locked > src/door.py && xledger evidence:run door --item 1 -- {PROOF}")


@pytest.mark.parametrize(("host", "has_a_session"), [("claude", True), ("codex", False)], indirect=["host"])
def test_an_agent_builds_reviews_and_fixes(host, project, has_a_session):
    def build(shown):
        assert "It locks" in shown
        assert (yield from denied(host.write(project.root / "notes.md"))) == "outside-file-scope"
        yield from prove(host)

    def find_a_fault(shown):
        assert (yield from denied(host.write(project.root / "src/key.py"))) == "read-only"
        report = Path(re.search(r"as JSON to (\S+),", shown)[1])
        yield from write(host, report, json.dumps(verdict(FINDING)) + "\n")

    def fix(shown):
        assert FINDING in shown
        yield from write(host, project.root / "src/key.py")
        yield from prove(host)

    def approve(shown):
        yield from run(host, re.search(r"`(git diff \w+)`", shown)[1] + " > /dev/null")
        return f"All is well.\n```json\n{json.dumps(verdict())}\n```"

    for cue, script in ((BUILDING, build), (REVIEWING, find_a_fault), (FIXING, fix), (REVIEWING, approve)):
        host.model.on(cue, script)
    project.set_policy(requireReview=True, requireIndependentReview=True, tokenPrices={"*": PRICES})
    lead = ["--session-id=lead"] if has_a_session else []
    if has_a_session:
        assert host.command(project, XLEDGER, "session:ready", *lead).code == 0
    result = host.command(project, XLEDGER, "drive", "door", "--agent", host.name, "--json", *lead)
    host.model.check()
    assert [each["result"] for each in result.json["phases"]] == ["done", "failed", "done", "passed"]
    assert [each["session_id"] for each in project.json("occupancy:show")] == ["lead"] * has_a_session
    project.ok("scope:complete", "door", *lead)
    tokens = project.json("value:show")["tokens"]
    assert (list(tokens["byPhase"]), tokens["output"]) == (["build", "fix", "review"], host.model.replies * wire.OUTPUT)
    assert tokens["cost"] == pytest.approx(host.model.replies * (wire.FRESH * 2 + wire.CACHED + wire.OUTPUT * 10) / 1e6)


def test_an_agent_that_runs_out_of_time_locks_nobody_out(host, project):
    def stall(shown):
        yield from run(host, "xledger session:ready")
        yield from write(host, project.root / "src/key.py")
        while True:  # some hosts hand a slow command back to the model
            yield host.shell("sleep 600")

    def build(shown):
        yield from run(host, "xledger session:ready")
        yield from prove(host)
        yield from run(host, """echo '{"surfaces": {"door": "done"}}' > "$XLEDGER_REPORT" """)

    host.model.on(BUILDING, stall)
    host.model.on(BUILDING, build)
    review = shlex.join(["sh", "-c", f"echo '{json.dumps(verdict())}' > $XLEDGER_REPORT"])
    agent = f"--agent={host.name}" if host.name in ("claude", "codex") else f"--build={shlex.join(host.argv(BUILDING))}"
    result = host.command(
        project, XLEDGER, "drive", "door", agent, "--review", review, "--max=1", f"--timeout={LIMIT}", "--json"
    )
    assert not host.model.failures, host.model.failures
    assert [each["result"] for each in result.json["phases"]] == ["done", "passed"], result
    assert result.json["phases"][0]["seconds"] > LIMIT
    assert len(sessions_on(project, "lease.granted", "evidence.recorded")) == 1
    assert project.json("occupancy:show") == []
    assert project.json("value:show")["tokens"]["byPhase"]["build"]["output"] >= 6 * wire.OUTPUT
