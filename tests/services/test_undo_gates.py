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
    undoing, completing = (repo.refused(verb, name) for verb in ("scope:undo", "scope:complete"))
    assert (undoing["code"], undoing["fix"]) == (completing["code"], completing["fix"])
    assert undoing["message"].endswith(f"would make the scope completed. {completing['message']}")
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
    assert world.refused("scope:undo", "--batch-id", batch)["code"] == "wip-cap"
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


def test_completed_work_keeps_its_evidence_until_the_completion_is_undone(world):
    name = world.create("Work", "It works", then=["promote", "activate"])
    first, last = (world.json("evidence:record", name, "--item=1", "--kind=test", f"--pointer={p}") for p in "ab")
    completion = world.json("scope:complete", name)["event"]
    world.ok("scope:undo", last["event"])  # the first record meets the criterion again
    assert world.refused("scope:undo", first["event"])["code"] == "evidence-missing"
    world.ok("scope:undo", completion)
    world.ok("scope:undo", first["event"])
    assert world.refused("scope:complete", name)["code"] == "evidence-missing"


def test_an_honest_redo_is_no_finding_whatever_policy_arrives_later(repo):
    other = repo.worktree("stricter")
    other.ok("policy:set", "requireReview", "true")
    other.commit()
    base = repo.commit()
    name = repo.create("Work", then=["promote", "activate", "complete", "undo", "undo"])
    repo.commit()
    repo.git("merge", "--no-edit", "stricter")
    assert repo.status_of(name) == "completed"
    repo.ok("ledger:audit", "--fail-on=gate-bypassed")
    repo.ok("verify:completed-write-guard", "--base-ref", base)


@pytest.mark.parametrize(("cap", "findings"), [(0, 1), (1, 0)])
def test_force_takes_an_undo_over_the_cap_on_record(world, cap, findings):
    name = world.create("Work", then=["promote", "activate", "complete"])
    world.ok("policy:set", "wipCap", cap)
    assert world.run("scope:undo", name, "--dry-run").code == findings
    world.ok("scope:undo", name, "--force")
    assert (world.status_of(name), world.json("ledger:audit")["counts"]["forced-promotion"]) == ("running", findings)


@pytest.mark.parametrize("way_out", [["scope:cancel"], ["scope:cancel", "scope:undo", "scope:undo"], ["scope:demote"]])
def test_a_claim_stands_again_when_the_act_that_ended_it_is_undone(world, way_out):
    name = world.create("Work", then=["promote"])
    claim = world.json("scope:handoff", name)["claim_token"]
    token = world.json("scope:claim", name, "--claim-token", claim)["writer_token"]
    for verb in way_out:
        world.ok(verb, name, *["--writer-token", token] * (verb == "scope:undo"))
    world.ok("scope:undo", name)
    assert world.refused("scope:activate", name)["code"] == "writer-token"
    world.ok("scope:activate", name, "--writer-token", token)


def test_a_mistaken_cancel_of_finished_work_is_undone_whatever_the_gates_would_say_now(empty):
    name = empty.add("old", "completed", items=["Never ticked"])
    empty.ok("init")
    empty.ok("policy:set", "requireReview", "true")
    empty.ok("scope:cancel", name)
    empty.ok("scope:undo", name)
    assert empty.status_of(name) == "completed"
    empty.ok("ledger:audit", "--fail-on=any")


def test_an_old_cancel_is_no_way_back_to_completed_for_work_that_was_reopened_since(world):
    name = world.create("Work", then=["promote", "activate", "complete"])
    first = world.json("scope:cancel", name)["event"]
    for verb in ("restore", "promote", "activate", "cancel"):
        world.ok(f"scope:{verb}", name)
    world.ok("policy:set", "requireReview", "true")
    assert world.refused("scope:undo", first)["code"] == "review-missing"


def test_a_criterion_added_while_it_was_cancelled_must_be_met(world):
    name = world.create("Work", then=["promote", "activate", "complete"])
    cancel = world.json("scope:cancel", name)["event"]
    world.edit(name, items=[{"title": "New", "status": "pending"}])
    assert world.refused("scope:undo", cancel)["code"] == "evidence-missing"


def test_cancelling_completed_work_is_no_way_to_take_its_evidence(world):
    name = world.create("Work", "It works", then=["promote", "activate"])
    recorded = world.json("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")["event"]
    for verb in ("scope:complete", "scope:cancel"):
        world.ok(verb, name)
    assert world.refused("scope:undo", recorded)["code"] == "evidence-missing"
