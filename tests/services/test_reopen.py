"""Ended work goes back into progress, for review comments or after a revert."""

import shlex

import pytest

from tests.support.branches import STARTED, add_criterion, findings, finish, guard, squash


@pytest.fixture
def name(repo, clock):
    name = repo.create("Work", "It works", then=STARTED)
    repo.commit()
    return name


@pytest.mark.parametrize(("folder", "status"), [("active", "running"), ("pending", "pending")])
@pytest.mark.parametrize("ending", ["complete", "fail", "cancel"])
def test_any_ending_is_taken_back(repo, name, ending, folder, status):
    repo.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")
    before = repo.plan(name)["items"]
    repo.ok(f"scope:{ending}", name)
    repo.ok("scope:reopen", name, "--to", folder, "--reason=Wanted", "--actor=ann")
    shown = repo.json("scope:show", name)
    assert (repo.file(name).parent.name, shown["status"], shown["events"][-1]["reason"]) == (folder, status, "Wanted")
    assert (shown["holder"] or {}).get("actor") == {"active": "ann"}.get(folder)
    assert (repo.plan(name)["items"], "completedAt" in repo.plan(name).get("metadata", {})) == (before, False)
    assert "gate-bypassed" not in findings(repo)


def test_a_pull_request_is_reopened_for_review_comments_and_lands_once(repo, name):
    base, branch = repo.git("rev-parse", "HEAD"), repo.worktree("branch")
    finish(branch, name)
    branch.commit()
    assert repo.refused("scope:reopen", name, "--reason=Not mine")["code"] == "work-elsewhere"
    branch.ok("scope:reopen", name, "--reason=The review asks for speed")
    add_criterion(branch, name, "It is quick")
    assert branch.refused("scope:complete", name)["code"] == "evidence-missing"
    finish(branch, name)
    branch.commit()
    commit = squash(repo, "branch")
    fresh = repo.clone("fresh")
    assert (guard(fresh, base), fresh.json("scope:show", name)["landed"]["commit"]) == ([], commit)
    assert "gate-bypassed" not in findings(fresh)


@pytest.fixture
def landed(repo, name):
    """The commit that squashed the scope's completion into main, from the worktree `branch`."""
    branch = repo.worktree("branch")
    finish(branch, name)
    branch.commit()
    return squash(repo, "branch")


@pytest.mark.parametrize("in_a_fresh_clone", [False, True])
def test_a_revert_fails_the_guard_until_the_work_is_reopened(repo, name, landed, in_a_fresh_clone):
    repo.git("revert", "--no-edit", landed)
    world = repo.clone("fresh") if in_a_fresh_clone else repo
    assert any("scope:reopen" in each["fix"] for each in guard(world, landed))
    world.git("checkout", landed, "--", ".xledger")
    [mismatch] = guard(world, landed)
    program, *words = shlex.split(mismatch["fix"])
    assert (program, words[0]) == ("xledger", "scope:reopen")
    world.ok(*words)
    world.commit()
    for each in (world, world.clone("after")):
        assert (each.status_of(name), each.plan(name)["status"]) == ("running", "running")
        assert (guard(each, landed), each.states()) == ([], [])


def test_a_reopened_dependency_is_unmet_again(repo, name):
    later = repo.create("Later", then=["promote"])
    repo.ok("scope:depend", later, "--on", name)
    finish(repo, name)
    repo.ok("scope:reopen", name, "--reason=It broke")
    assert repo.refused("scope:activate", later)["blockers"] == [name]


def test_it_meets_the_cap_and_going_over_is_on_record(repo, name):
    finish(repo, name)
    repo.ok("policy:set", "wipCap", "0")
    assert repo.refused("scope:reopen", name, "--reason=It broke")["code"] == "wip-cap"
    repo.ok("scope:reopen", name, "--reason=It broke", "--force")
    assert findings(repo).count("forced-promotion") == 1


def test_it_is_no_way_round_an_unmet_dependency(repo, name):
    later = repo.create("Later")
    repo.ok("scope:depend", later, "--on", name)
    repo.ok("scope:cancel", later)
    assert repo.refused("scope:reopen", later, "--reason=Wanted")["code"] == "dependency-unmet"
    assert repo.json("scope:reopen", later, "--reason=Wanted", "--to=pending")["status"] == "pending"


@pytest.mark.parametrize("keeps_the_branch", [True, False])
def test_the_guards_first_fix_is_enough_after_a_revert(repo, name, landed, keeps_the_branch):
    if not keeps_the_branch:
        repo.git("worktree", "remove", "../branch")
        repo.git("branch", "-D", "branch")
    repo.git("revert", "--no-edit", landed)
    for line in guard(repo, landed)[0]["fix"].splitlines():
        program, *words = shlex.split(line)
        (repo.git if program == "git" else repo.ok)(*words)
    assert (repo.status_of(name), guard(repo, landed)) == ("running", [])


def test_work_that_landed_and_was_reverted_is_not_taken_for_unlanded(repo, name, landed):
    repo.git("revert", "--no-edit", landed)
    repo.ok("scope:reopen", name, "--reason=Reverted")
    repo.commit()
    assert (repo.status_of(name), guard(repo, landed)) == ("running", [])
