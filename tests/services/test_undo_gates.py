"""An undo is no way round a gate. These are whole stories; `test_gates.py` has every combination."""

import pytest

from tests.support.world import at_a_terminal, posix_only


def test_a_completion_is_not_redone_past_a_failed_review(repo):
    repo.ok("policy:set", "requireReview", "true")
    name = repo.create("Work", then=["promote", "activate"])
    repo.review(name)
    repo.ok("scope:complete", name)
    repo.ok("scope:undo", name)
    repo.review(name, "api|a.py|it loses data")
    assert repo.refused("scope:undo", name) == repo.refused("scope:complete", name)
    assert repo.refused("scope:undo", name, "--dry-run")["code"] == "review-failed"
    repo.review(name)
    repo.ok("scope:undo", name)
    assert repo.status_of(name) == "completed"


def test_a_completion_is_not_redone_once_the_reviewed_work_has_changed(repo):
    repo.ok("policy:set", "requireReview", "true")
    name = repo.create("Work", then=["promote", "activate"])
    repo.review(name)
    repo.ok("scope:complete", name)
    repo.ok("scope:undo", name)
    repo.put("a.py", "unreviewed")
    assert repo.refused("scope:undo", name)["code"] == "review-stale"


def test_a_batch_is_undone_whole_or_not_at_all_at_the_cap(world):
    names = [world.create(title, then=["promote"]) for title in "AB"]
    batch = world.json("scope:demote", "--batch", "--older-than-days=0")["command"]
    world.ok("policy:set", "wipCap", "1")
    refusal = world.refused("scope:undo", "--batch-id", batch)
    assert (refusal["code"], "--force" in refusal["fix"]) == ("wip-cap", False)
    world.ok("policy:set", "wipCap", "2")
    world.ok("scope:undo", "--batch-id", batch)
    assert [world.status_of(name) for name in names] == ["pending", "pending"]


def test_the_writer_undoes_with_the_token(world, monkeypatch):
    name = world.create("Work", "It works", then=["promote", "activate"])
    claim = world.json("scope:handoff", name)["claim_token"]
    token = world.json("scope:claim", name, "--claim-token", claim)["writer_token"]
    world.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p", "--writer-token", token)
    assert world.refused("scope:undo", "--latest")["code"] == "writer-token"
    world.ok("scope:undo", name, "--writer-token", token)
    monkeypatch.setenv("XLEDGER_WRITER_TOKEN", token)
    world.ok("scope:undo", name)
    assert world.json("scope:show", name)["items"][0]["outcome"] == "evidence"


@posix_only
@pytest.mark.parametrize("withdrawn_by", ["an undo", "evidence"])
def test_only_a_person_at_a_terminal_brings_back_a_waiver(world, withdrawn_by):
    name = world.create("Work", "It works", then=["promote", "activate"])
    waive = ("evidence:waive", name, "--item=1", "--disposition=waived", "--reason=r", "--confirm")
    assert at_a_terminal(world, *waive).code == 0
    if withdrawn_by == "evidence":
        world.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p", "--actor=agent:1")
    else:
        world.ok("scope:undo", name, "--actor=agent:1")
    assert world.refused("scope:undo", name, "--confirm", exit_code=2)["code"] == "person-required"
    assert at_a_terminal(world, "scope:undo", name).code == 2
    assert at_a_terminal(world, "scope:undo", name, "--confirm").code == 0
    assert world.json("scope:show", name)["items"][0]["outcome"] == "disposition"


def test_a_scope_that_is_not_ready_is_not_claimed_until_its_plan_changes(world):
    name = world.create("Work", then=["promote"])
    world.ok("readiness:record", name, '--report={"verdict": "NOT-READY", "gaps": ["no contract"]}')
    assert (world.json("next", name)["action"], world.json("next", "--claim")["claimed"]) == ("wait", False)
    assert world.refused("next", name, "--claim")["gaps"] == ["no contract"]
    world.edit(name, narratives={"Contract": "POST takes an id"})
    assert world.json("next", name, "--claim")["claimed"]
