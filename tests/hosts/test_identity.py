"""One owner for a session's hook, shell, subagents and MCP server, and what becomes of its lease."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.hosts.calls import Session
from tests.support.world import HOOK, World, posix_only
from xledger.commands.hook.main import answer


def shell_of(world, monkeypatch, **variables):
    """The owner that a verb acts as in a shell with these variables."""
    with monkeypatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        event = world.json("scope:create", "--title=Idea")["event"]
    return world.sql("SELECT session FROM events WHERE id = ?", event)[0][0]


def test_a_codex_subagents_shell_is_its_parents(repo, monkeypatch):
    codex = Session(repo, "parent", "codex").start()
    inherited = {"CLAUDE_CODE_SESSION_ID": "outer"}
    assert shell_of(repo, monkeypatch, CODEX_SESSION_ID="parent", CODEX_THREAD_ID="child", **inherited) == codex.id


def test_of_two_hosts_the_inner_one_counts(repo, monkeypatch):
    Session(repo, "outer", "codex").start()
    inner = Session(repo, "inner").start()
    assert shell_of(repo, monkeypatch, CODEX_SESSION_ID="outer", CLAUDE_CODE_SESSION_ID="inner") == inner.id


def test_a_session_id_counts_if_the_agent_set_it_and_not_if_its_host_inherited_it(repo, monkeypatch):
    monkeypatch.setenv("DEFT_SESSION_ID", "stale")
    claude = Session(repo).start()
    assert shell_of(repo, monkeypatch, CLAUDE_CODE_SESSION_ID="a") == claude.id
    assert shell_of(repo, monkeypatch, CLAUDE_CODE_SESSION_ID="a", DEFT_SESSION_ID="helper") == "helper"


@pytest.mark.parametrize("ends_first", [True, False])
def test_clear_keeps_the_owner_and_asks_for_the_ritual(agent, monkeypatch, ends_first):
    if ends_first:
        agent.end("clear")
    after = Session(agent.world, "b").start("clear")
    assert after.write() == "ritual-not-ready"
    after.ok("session:ready")
    if not ends_first:
        agent.end()  # as Codex does, a minute later
    assert (after.write(), shell_of(agent.world, monkeypatch, CLAUDE_CODE_SESSION_ID="b")) == (None, agent.id)
    assert [each["session_id"] for each in agent.world.json("occupancy:show")] == [agent.id]
    after.end()
    assert agent.world.json("occupancy:show") == []


def test_clear_in_one_of_two_sessions_gains_nothing_of_the_other(agent):
    Session(agent.world, "b").start()
    assert Session(agent.world, "c").start("clear").write() == "lease-held"


def test_a_cleared_session_that_is_resumed_beside_its_successor_is_a_stranger_to_it(agent):
    agent.end("clear")
    after = Session(agent.world, "b").start("clear")
    after.ok("session:ready")
    assert (agent.start("resume").write(), after.write()) == ("lease-held", None)


def test_an_agent_of_drive_is_the_drives_session_and_leaves_its_lease(fenced, monkeypatch):
    for verb in (["session:ready"], ["scope:activate", "work"]):
        fenced.ok(*verb, "--session-id=lead")
    assert Session(fenced, "stranger").start().write() == "lease-held"
    for name in ("DEFT_SESSION_ID", "XLEDGER_DRIVE_SESSION"):
        monkeypatch.setenv(name, "lead")
    child = Session(fenced).start()
    assert child.write() is None
    child.end()
    assert [each["session_id"] for each in fenced.json("occupancy:show")] == ["lead"]


def hosted(world, tmp_path, program):
    """A process of that name, which has run the hook for the session `a`, and then waits for its stdin to close."""
    call = json.dumps({"hook_event_name": "SessionStart", "session_id": "a", "cwd": str(world.root)})
    script = tmp_path / program
    script.write_text(f"import subprocess\nsubprocess.run([{HOOK!r}, '--host=claude'], input={call.encode()})\ninput()")
    process = subprocess.Popen([sys.executable, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdout.readline()
    return process


@posix_only
@pytest.mark.parametrize(("program", "afterwards"), [("claude", "ritual-not-ready"), ("wrapper", "lease-held")])
def test_a_lease_is_free_once_its_host_is_known_to_be_dead(fenced, tmp_path, program, afterwards):
    with hosted(fenced, tmp_path, program) as host:
        Session(fenced).ok("session:ready")
        assert Session(fenced, "b").write() == "lease-held"
        host.kill()
    assert Session(fenced, "b").write() == afterwards
    assert bool(fenced.json("ledger:log", "--type=lease.released")) == (program == "claude")


@posix_only
def test_a_session_that_runs_in_two_processes_outlives_one(fenced, tmp_path):
    with hosted(fenced, tmp_path, "claude") as first, hosted(fenced, tmp_path, "claude") as second:
        Session(fenced).ok("session:ready")
        second.kill()
        second.wait()
        assert Session(fenced, "b").write() == "lease-held"
        first.kill()


def test_someone_who_goes_on_under_an_ended_sessions_id_keeps_the_lease(agent):
    agent.end()
    agent.ok("session:ready")
    assert Session(agent.world, "b").write() == "lease-held"


def test_damaged_notes_count_as_none(agent):
    notes = agent.world.database.with_name("ledger.db-sessions")
    for content in (b"", b"[]", b'{"id": 1}', b"\xff"):
        for path in notes.iterdir():
            path.write_bytes(content)
        assert (agent.write(), Session(agent.world, "b").write()) == (None, "lease-held")
    shutil.rmtree(notes)
    notes.write_text("in the way")
    assert (agent.write(), Session(agent.world, "b").write()) == (None, "lease-held")


def cursor(world, raw, *roots):
    """Cursor gives both ids, an empty `cwd`, and its workspace's roots."""
    roots = [str(each.root) for each in roots or [world]]
    return Session(world, raw, "cursor", conversation_id=raw, cursor_version="3.18", cwd="", workspace_roots=roots)


def test_a_cursor_subagent_is_taken_for_the_child_of_the_session_that_spawned_one(fenced):
    parent = cursor(fenced, "parent").start()
    for verb in (["session:ready"], ["scope:activate", "work"]):
        parent.ok(*verb)
    parent.send("preToolUse", tool_name="Task", tool_input={"subagent_type": "explore"}, tool_use_id="call-0")
    assert cursor(fenced, "unasked").write() == "lease-held"
    for _ in "12":  # from Cursor's settings, and from Claude Code's
        parent.send(
            "preToolUse", tool_name="Task", tool_input={"subagent_type": "generalPurpose"}, tool_use_id="call-1"
        )
    assert cursor(fenced, "another chat").start().write() == "lease-held"
    child = cursor(fenced, "child")
    assert (child.write(), cursor(fenced, "one too many").write()) == (None, "lease-held")
    assert parent.id in child.reply("Shell", command="cd . && xledger next", cwd="")
    assert cursor(fenced, "child").start().write() == "lease-held"  # a start shows that it is a chat of its own
    child.end()
    assert cursor(fenced, "unasked").write() == "lease-held"


def test_cursor_writes_in_its_second_workspace_root(fenced, tmp_path):
    first = World(tmp_path / "first")
    first.git("init")
    first.ok("init")
    session = cursor(fenced, "a", first, fenced).start()
    for verb in (["session:ready"], ["scope:activate", "work"]):
        session.ok(*verb)
    assert [session.write(fenced.root / each) for each in ("src/a.py", "a.py")] == [None, "outside-file-scope"]
    assert session.ask("Shell", command="touch a.py", cwd=str(fenced.root / "src")) is None
    session.end()
    assert fenced.json("occupancy:show") == []


def test_copilot_is_judged_once_where_it_has_both_hooks(fenced):
    call = {"hook_event_name": "PreToolUse", "session_id": "a", "cwd": str(fenced.root), "timestamp": "2026-01-01"}
    content = json.dumps(call | {"tool_name": "Write", "tool_input": {"path": os.fspath(fenced.root / "a")}}).encode()
    assert '"deny"' in answer("claude", None, content)
    fenced.ok("hooks:install", "--host=copilot")
    assert (answer("claude", None, content), '"deny"' in answer("copilot", None, content)) == ("", True)
