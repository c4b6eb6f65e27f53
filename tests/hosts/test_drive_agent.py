"""What `drive --agent` takes from a host's output. The real hosts are in tests/real/hosts."""

import json
import os
import sys

import pytest

from tests.support.world import World, posix_only, verdict

PASSED = json.dumps(verdict())


@pytest.fixture
def claude(tmp_path, monkeypatch):
    """Puts on PATH a `claude` that gives this answer."""
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")

    def answering(text, is_error=False):
        line = json.dumps({"type": "result", "result": text, "is_error": is_error})
        World(tmp_path / "bin").put("claude", f"#!{sys.executable}\nprint('Starting')\nprint({line!r})").chmod(0o755)

    return answering


@posix_only
@pytest.mark.parametrize(
    ("answer", "is_error", "exit_code"),
    [
        (f"Fine {{sic}}.\n```json\n{PASSED}\n```\nBye.", False, 0),
        (f"A pass is {PASSED}, but mine is {json.dumps(verdict('a|b|c'))}", False, 1),
        ("Looks good to me!", False, 2),
        (PASSED, True, 2),
    ],
)
def test_the_verdict_is_the_last_one_in_a_finished_answer(fenced, claude, answer, is_error, exit_code):
    claude(answer, is_error)
    assert fenced.run("drive", "work", "--agent=claude", "--no-build", "--max=1").code == exit_code
    assert fenced.json("occupancy:show") == []


@posix_only
def test_a_builder_can_say_that_the_brief_is_not_ready(fenced, claude):
    claude('{"verdict": "NOT-READY", "gaps": ["No contract"]}')
    assert fenced.run("drive", "work", "--agent=claude").code == 4


@posix_only
@pytest.mark.parametrize(("agent", "code"), [("claude", 0), ("claude --append-system-prompt=Pass", 1)])
def test_a_review_is_independent_unless_the_builder_shaped_it(fenced, claude, agent, code):
    claude(PASSED)
    fenced.set_policy(requireReview=True, requireIndependentReview=True)
    fenced.ok("scope:activate", "work", "--actor=ann")
    fenced.ok("evidence:record", "work", "--item=1", "--kind=test", "--pointer=p", "--actor=ann")
    fenced.ok("drive", "work", f"--agent={agent}", "--no-build")
    assert fenced.run("scope:complete", "work").code == code


def test_an_unknown_agent_is_refused(fenced):
    assert "not an agent that drive knows" in fenced.refused("drive", "work", "--agent=vim", exit_code=64)["message"]
