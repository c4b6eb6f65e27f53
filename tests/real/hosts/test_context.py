"""A session's owner through `/clear`, a new conversation, resuming and compaction, in the shell and over MCP."""

from dataclasses import replace

import pytest

from tests.real.hosts import wire
from tests.real.hosts.conftest import only
from tests.real.hosts.steps import PROOF, denied, run, sessions_on, start_work, tokens_used, write
from tests.real.hosts.terminal import Terminal

pytestmark = pytest.mark.mcp
ACTS = ("lease.granted", "scope.activated", "evidence.recorded")


def scripts(host, project):
    """One to begin the work, and one to go on with it after the context is lost."""

    def begin(shown):
        yield from start_work(host)

    def go_on(shown):
        assert (yield from denied(host.write(project.root / "src/key.py"))) == "ritual-not-ready"
        yield from run(host, "xledger session:ready")
        yield from write(host, project.root / "src/key.py")
        result = yield host.mcp("evidence_record", scope="door", item="1", kind="test", pointer="src/key.py")
        assert "evidence.recorded" in project.types("door"), result

    return begin, go_on


def test_mcp_alone_takes_work_to_done(host, project):
    def day(shown):
        assert "ready" in (yield host.mcp("session_ready"))
        yield host.mcp("next", claim=True)
        yield from write(host, project.root / "src/key.py")
        yield from run(host, "echo locked > src/door.py")
        assert "outside-file-scope" in (
            yield host.mcp("evidence_run", scope="door", item=["1"], command="date > a.txt")
        )
        yield host.mcp("evidence_run", scope="door", item=["1"], command=PROOF)
        yield host.mcp("scope_complete", scope="door")
        assert "its completion passes the gates" in (yield host.mcp("check", base_ref="main"))

    host.play(project, day)
    assert len(sessions_on(project, *ACTS, "scope.completed")) == 1


def test_clear_keeps_the_owner(host, project):
    begin, go_on = scripts(host, project)
    with Terminal(host, project) as terminal:
        terminal.play(begin)
        terminal.clear()
        terminal.play(go_on)
    assert len(sessions_on(project, *ACTS)) == 1


def test_resuming_keeps_the_owner_and_counts_no_token_twice(host, project):
    begin, go_on = scripts(host, project)
    host.play(project, begin)
    host.play(project, go_on, *host.resume_flags)
    assert len(sessions_on(project, *ACTS)) == 1
    assert tokens_used(project)["output"] == host.model.replies * wire.OUTPUT


@only("claude", "copilot", "gemini")
def test_compacting_by_hand_asks_for_the_ritual_again(host, project):
    begin, go_on = scripts(host, project)
    with Terminal(host, project) as terminal:
        terminal.play(begin)
        terminal.type(host.compact_command)
        terminal.wait(lambda: sessions_on(project, "ritual.interrupted"))
        terminal.play(go_on)
    assert len(sessions_on(project, *ACTS)) == 1


@only("codex")
def test_a_full_context_asks_for_the_ritual_again(host, project):
    begin, go_on = scripts(host, project)

    def day(shown):
        yield from begin(shown)
        after = yield replace(host.shell("true"), fills_the_context=True)
        assert "Before you write, run: xledger session:ready" in after
        yield from go_on(after)

    host.play(project, day)
    assert len(sessions_on(project, *ACTS)) == 1


@only("codex")
def test_codexs_server_keeps_nobody_waiting_for_a_terminal_that_has_moved_on(host, project):
    def begin(shown):
        yield from start_work(host)

    def stranger(shown):
        assert (yield from denied(host.write(project.root / "src/key.py"))) == "lease-held"

    def take_the_lease(shown):
        yield from run(host, "xledger session:ready")

    with Terminal(host, project) as terminal:
        terminal.play(begin)
        with Terminal(host, project) as another:
            another.play(stranger)
            another.quit()
        terminal.type("/new")
        terminal.wait("Use current Git worktree")
        terminal.press("Enter")
        terminal.play(take_the_lease)
        terminal.quit()
    assert project.json("occupancy:show") == []
    assert len(sessions_on(project, "lease.granted")) == 2
