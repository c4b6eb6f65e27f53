"""Subagents that are sent to other worktrees, and work that is taken over there."""

import re

import pytest

from tests.hosts.calls import Session
from tests.support.world import World
from xledger.ledger.store.lock import Lock


@pytest.fixture
def there(agent):
    """The agent's session, in a new worktree that lacks the uncommitted activation."""
    session = Session(agent.world.worktree("there"))
    session.ok("session:ready")
    return session


@pytest.mark.parametrize("tool", ["Agent", "spawn_agent", "collaborationspawn_agent", "invoke_agent"])
def test_a_subagent_that_names_no_place_works_in_its_parents(agent, tool):
    assert (agent.ask(tool, prompt="Go"), Session(agent.world, "b").ask(tool, prompt="Go")) == (None, "lease-held")


def test_in_plan_mode_a_subagent_needs_no_ceremony(fenced):
    assert Session(fenced, permission_mode="plan").ask("Agent", subagent_type="general-purpose") is None


def test_the_same_session_takes_its_scope_over_on_record(agent, there):
    assert "xledger scope:activate 20" in there.reply("Write", file_path="src/a.py")
    assert there.ok("next", "--json").json["action"] == "scope:activate"
    assert f"from {agent.world.root}" in there.ok("scope:activate", "work").out
    assert [there.write(each) for each in ("src/a.py", "a.py")] == [None, "outside-file-scope"]
    assert there.world.types("work")[-2:] == ["scope.activated", "scope.claimed"]
    assert there.world.run("scope:activate", "work", f"--session-id={there.id}").code == 1
    there.world.ok("ledger:audit", "--fail-on=any")
    agent.end()
    assert agent.world.json("occupancy:show") == []


def test_another_session_takes_it_over_only_if_it_was_sent_there(agent):
    there = agent.world.worktree("there")
    assert there.refused("scope:activate", "work", "--session-id=child")["code"] == "wrong-folder"
    admit = ["occupancy:grant", "--child-session-id=child", "--role=leaf-implementation"]
    agent.ok(*admit)
    assert there.refused("scope:activate", "work", "--session-id=child")["code"] == "wrong-folder"
    agent.ok(*admit, f"--worktree={there.root}")
    there.ok("scope:activate", "work", "--session-id=child")


def test_a_builder_whose_scope_was_taken_over_has_still_built_it(agent):
    there = agent.world.worktree("there")
    there.set_policy(requireIndependentReview=True)
    agent.ok("occupancy:grant", "--child-session-id=child", "--role=leaf-implementation", f"--worktree={there.root}")
    there.ok("scope:activate", "work", "--session-id=child")
    review = ["review:record", "work", "--report", '{"blocking": 0}']
    assert [there.refused(*review, f"--session-id={each}")["code"] for each in (agent.id, "child")] == [
        "self-review"
    ] * 2


def incarnation_of_a_spawn(agent, worktree):
    return re.search(r"--incarnation=\w+", agent.reply("Agent", worktree_path=str(worktree.root)))[0]


def test_a_spawn_reserves_its_destination_and_only_that_launch_is_released(agent):
    there = agent.world.worktree("there")
    stale, latest = (incarnation_of_a_spawn(agent, there) for _ in "12")
    assert Session(there, "b").write() == "lease-held"
    for verb in ("occupancy:heartbeat", "occupancy:release"):
        assert there.refused(verb, stale, f"--session-id={agent.id}")["code"] == "wrong-incarnation"
        assert there.refused(verb, latest, "--session-id=b")["code"] == "lease-held"
        assert agent.world.refused(verb, latest, f"--session-id={agent.id}")["code"] == "wrong-incarnation"
        there.ok(verb, latest, f"--session-id={agent.id}")
    there.ok("session:ready", "--session-id=child")
    assert there.refused("occupancy:release", latest, f"--session-id={agent.id}")["code"] == "wrong-incarnation"
    assert agent.ask("Agent", cwd=str(there.root)) == "lease-held"


def test_a_spawn_into_a_worktree_that_is_yet_to_be_made_is_on_record(agent):
    assert agent.ask("Agent", isolation="worktree") is None
    assert len(agent.world.json("ledger:log", "--type=lease.reserved")) == 1
    agent.ok("scope:cancel", "work")
    assert agent.ask("Agent", isolation="worktree") == "scope-not-ready"


def test_a_stopped_scope_with_a_file_scope_may_mend_its_brief(agent):
    brief = agent.world.file("*work")
    assert agent.write(brief) == "outside-file-scope"
    agent.ok("readiness:record", "work", "--report", '{"verdict": "NOT-READY", "gaps": ["No contract"]}')
    assert (agent.write(brief), agent.write()) == (None, "not-ready")


def test_a_subagents_work_comes_back_to_its_parent(agent):
    parent, inside = agent.world, World(agent.world.root / ".claude/worktrees/helper")
    parent.git("worktree", "add", "-b", "helper", inside.root)
    child = Session(inside)
    child.ok("session:ready")
    assert "git merge" in child.ok("scope:activate", "work").out
    inside.put("src/new.py", "")
    child.ok("evidence:run", "work", "--item=1", "--command=test -f src/new.py")
    inside.commit()
    advice = agent.ok("next", "--json").json
    assert (advice["action"], "branch helper" in advice["reason"]) == ("wait", True)
    parent.git("add", ".xledger", "xbrief")
    parent.git("commit", "-m", "Activate")
    parent.git("merge", "--no-edit", "helper", check=False)
    agent.ok("ledger:rebuild")
    parent.git("add", ".xledger", "xbrief")
    parent.git("commit", "--allow-empty", "-m", "Merge")
    assert agent.ok("next", "--json").json["action"] == "scope:complete"
    agent.ok("scope:complete", "work")
    parent.ok("check")


def test_the_next_session_is_offered_what_an_ended_one_left_running(agent):
    later = Session(agent.world, "b").start()
    assert later.ok("next", "--json").json["action"] == "idle"
    agent.end()
    later.ok("session:ready")
    assert later.ok("next", "--json").json["action"] == "evidence:record"


def test_a_denied_spawn_says_what_needs_no_scope(fenced):
    assert "Explore" in Session(fenced).reply("Agent", subagent_type="general-purpose")


def test_a_spawn_waits_for_no_writer(agent):
    there = agent.world.worktree("there")
    with Lock(str(agent.world.database), print).held("a stalled writer", "never"):
        reply = agent.reply("Agent", worktree_path=str(there.root))
    assert ("could not record this spawn" in reply, '"deny"' in reply) == (True, False)
