"""What `drive --agent` takes from a host's output. The real hosts are in tests/real/hosts."""

import json
import os
import sys
import time
from contextlib import suppress

import psutil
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


@posix_only
def test_a_drive_says_that_its_agent_is_unguarded_and_why_it_failed(fenced, claude, tmp_path):
    World(tmp_path / "bin").put("claude", "#!/bin/sh\necho unknown option --bogus; exit 1").chmod(0o755)
    result = fenced.run("drive", "work", "--agent=claude --bogus")
    assert ("NOT GUARDED" in result.err, "unknown option --bogus" in result.out) == (True, True)


@posix_only
def test_a_command_in_a_session_of_its_own_ends_with_the_agent(fenced, claude, tmp_path):
    """Claude Code starts each shell so."""
    pids = tmp_path / "pids"
    script = f"""#!{sys.executable}
import subprocess
shell = subprocess.Popen(["sleep", "600"], start_new_session=True)
print(shell.pid, file=open({str(pids)!r}, "a"), flush=True)
shell.wait()
"""
    World(tmp_path / "bin").put("claude", script).chmod(0o755)
    with fenced.start("drive", "work", "--agent=claude") as drive:
        while not (pids.is_file() and pids.read_text()):
            assert drive.poll() is None
            time.sleep(0.02)
        shell = psutil.Process(int(pids.read_text()))
        drive.kill()
    with suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 30
        while shell.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline or shell.kill()
            time.sleep(0.02)
