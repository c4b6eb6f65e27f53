"""Subagents in their parent's worktree, and in one of their own."""

import json

import pytest

from tests.real.hosts import wire
from tests.real.hosts.conftest import only
from tests.real.hosts.model import Call
from tests.real.hosts.steps import PROOF, denied, run, sessions_on, start_work, tokens_used, write
from tests.support.world import World


def hear_a_steer(host, project):
    """The worker writes its record with the host's own tool, and from then on the hook knows it by that name."""
    record = {"agent_id": "leaf", "parent_id": "lead", "last_message": "Busy", "phase": "implementing"}
    (status := project.root / ".deft-scratch/subagent-status").mkdir(parents=True)
    yield from write(
        host, status / "leaf.json", json.dumps(record | {"last_heartbeat_at": "2026-01-01T00:00:00Z"}) + "\n"
    )
    assert project.spawn("verify:subagent-alive", "--require-agent=leaf").code == 0
    project.spawn("subagent:steer", "--agent=leaf", "--writer-id=lead", "--kind=note", "--text=Prices are in cents")
    assert "Prices are in cents" in (yield host.shell("true"))
    yield from run(host, "xledger verify:subagent-steer")


def test_a_subagent_works_as_its_parent(host, project):
    def child(shown):
        yield from run(host, "cd . && xledger session:ready")
        yield from write(host, project.root / "src/key.py")
        assert (yield from denied(host.write(project.root / "notes.md"))) == "outside-file-scope"
        yield from run(host, "xledger evidence:run door --item 1 -- test -f src/key.py")
        yield from hear_a_steer(host, project)

    def parent(shown):
        assert (yield from denied(host.spawn("Build it."))) == "ritual-not-ready"
        yield from start_work(host)
        yield from host.subagent(child)
        yield from write(host, project.root / "src/bolt.py")

    host.play(project, parent)
    assert len(sessions_on(project, "lease.granted", "scope.activated", "evidence.recorded")) == 1
    assert tokens_used(project)["output"] == host.model.replies * wire.OUTPUT


def go_on_in_a_new_worktree(host, project):
    [root] = project.root.glob(".claude/worktrees/*")
    assert (yield from denied(host.write(root / "src/key.py"))) == "ritual-not-ready"
    yield from run(host, "xledger session:ready")
    refusal = yield host.write(root / "src/key.py")
    fix = refusal[refusal.index("xledger scope:activate") :].partition(" [")[0]
    assert "Took over" in (yield from run(host, fix))
    yield from write(host, root / "src/key.py")
    assert (yield from denied(host.write(root / "notes.md"))) == "outside-file-scope"
    yield from run(host, "echo locked > src/door.py")
    assert '"ok": true' in (
        yield host.mcp("evidence_run", scope="door", item=1, command=PROOF, worktree=str(root))
    ).replace('":t', '": t')
    yield from run(host, "xledger scope:complete door")


def assert_done_there(project):
    [there] = map(World, project.root.glob(".claude/worktrees/*"))
    assert there.types("door")[-4:] == ["scope.activated", "scope.claimed", "evidence.recorded", "scope.completed"]
    assert project.json("occupancy:show") == []
    there.ok("check", "--base-ref=main")


@pytest.mark.mcp
@only("claude")
def test_a_subagent_in_a_new_worktree_takes_the_scope_over(host, project):
    def child(shown):
        yield from go_on_in_a_new_worktree(host, project)

    def parent(shown):
        yield from start_work(host)
        yield from host.subagent(child, isolation="worktree")

    host.play(project, parent)
    assert_done_there(project)
    assert len(sessions_on(project, "lease.reserved", "scope.claimed")) == 1


@pytest.mark.mcp
@only("claude")
def test_a_session_that_enters_a_worktree_takes_its_scope_along(host, project):
    def session(shown):
        yield from start_work(host)
        yield Call("EnterWorktree", {"name": "door"})
        yield from go_on_in_a_new_worktree(host, project)

    host.play(project, session)
    assert_done_there(project)
