"""When ended work reached the delivery branch, and in which release. Both are read from git."""

import pytest

from tests.support.branches import STARTED, finish, squash


@pytest.fixture
def name(repo, clock):
    """A scope that is completed on the branch `work`, which main has moved on from."""
    name = repo.create("Work", "It works", then=STARTED)
    repo.commit()
    repo.git("switch", "-c", "work")
    finish(repo, name)
    repo.commit("Complete it")
    repo.put("later.txt", "More")
    repo.commit("Polish it")
    repo.git("switch", "main")
    repo.commit("Meanwhile")
    return name


def landed(world, name, *flags):
    [listed] = (each["landed"] for each in world.json("scope:list", *flags) if each["name"] == name)
    assert world.json("scope:show", name, *flags)["landed"] == listed
    return listed


def merge(world, branch):
    world.git("merge", "--no-edit", branch)
    return world.git("rev-parse", "HEAD")


def rebase(world, branch):
    world.git("rebase", "main", branch)
    world.git("switch", "main")
    world.git("merge", "--ff-only", branch)
    return world.git("rev-parse", "HEAD~")


@pytest.mark.parametrize("land", [merge, squash, rebase])
def test_work_lands_with_the_first_parent_commit_that_adds_its_ending(repo, name, land, monkeypatch):
    assert landed(repo, name) is None
    assert list(repo.refused("verify:completed-tracked")["unlanded"]) == [name]
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-07-02T10:00:00+02:00")
    commit = land(repo, "work")
    repo.commit("Afterwards")
    for world in (repo, repo.clone("fresh")):
        assert landed(world, name) == {"commit": commit, "at": "2026-07-02T08:00:00Z", "release": None}
        assert world.json("verify:completed-tracked")["landed"] == [name]
    assert commit[:7] in repo.ok("scope:show", name).out
    assert landed(repo, name, "--as-of=2026-07-02T07:00:00Z") is None


def test_its_release_is_the_first_tag_that_contains_it(repo, name):
    repo.git("tag", "v1")
    squash(repo, "work")
    assert landed(repo, name)["release"] is None
    repo.commit()
    repo.git("tag", "-a", "-m", "Release", "v2")
    repo.commit()
    repo.git("tag", "v10")
    assert landed(repo, name)["release"] == "v2"
    repo.git("tag", "-d", "v2")
    assert landed(repo, name)["release"] == "v10"


def test_a_shallow_clone_knows_that_it_landed_and_learns_where_once_it_is_deepened(repo, name):
    commit = squash(repo, "work")
    repo.commit()
    shallow = repo.clone("shallow", "--no-local", "--depth=1")
    assert landed(shallow, name) == {"commit": None, "at": None, "release": None}
    assert shallow.json("verify:completed-tracked")["landed"] == [name]
    shallow.git("fetch", "--unshallow")
    assert landed(shallow, name)["commit"] == commit


def test_a_local_merge_has_not_landed_until_the_remote_has_it(repo, name):
    clone = repo.clone("clone")
    commit = squash(clone, "origin/work")
    assert landed(clone, name) is None
    repo.pull(clone)
    clone.git("fetch")
    assert landed(clone, name)["commit"] == commit


def test_a_landing_goes_when_the_branch_is_reset(repo, name):
    squash(repo, "work")
    assert landed(repo, name)
    repo.git("reset", "--hard", "HEAD~")
    assert landed(repo, name) is None


def test_a_rename_keeps_the_landing_and_a_reopening_ends_it(repo, name):
    first = squash(repo, "work")
    name = repo.json("scope:rename", name, "better")["name"]
    repo.commit()
    assert landed(repo, name)["commit"] == first
    assert repo.json("verify:completed-tracked")["landed"] == [name]
    repo.ok("scope:reopen", name, "--reason=It broke")
    repo.commit()
    assert landed(repo, name) is None
    finish(repo, name)
    assert landed(repo, name) is None
    second = repo.commit()
    assert landed(repo, name)["commit"] == second


def test_an_ending_from_before_the_ledger_landed_with_its_brief(empty):
    empty.git("init")
    name = empty.add("old", "completed")
    commit = empty.commit()
    empty.ok("init")
    empty.commit()
    assert landed(empty, name)["commit"] == commit
