"""Work keeps its standing while branches and worktrees are renamed, switched and removed around it."""

import pytest

from tests.support.branches import finish, statuses


@pytest.fixture
def name(repo):
    name = repo.create("Work", "It works", then=["promote"])
    repo.commit()
    return name


def branches(world):
    return [each["place"] and each["place"]["branch"] for each in world.json("scope:list")]


def test_a_renamed_branch_keeps_its_work(repo, name):
    repo.git("switch", "-c", "first")
    repo.ok("scope:activate", name, "--actor=ann")
    repo.commit()
    repo.git("switch", "main")
    repo.git("branch", "-m", "first", "second")
    repo.git("branch", "-m", "second", "third")
    assert repo.run("scope:activate", name, "--actor=bob").code == 1
    assert (statuses(repo), branches(repo)) == ({name: "running"}, ["third"])
    repo.git("branch", "-D", "third")
    assert statuses(repo) == {name: "pending"}


@pytest.mark.parametrize("by_stash", [False, True])
def test_work_belongs_to_the_branch_that_commits_it(repo, name, by_stash):
    repo.ok("scope:activate", name, "--actor=ann")
    finish(repo, name)
    if by_stash:
        repo.git("stash", "-u")
    repo.git("switch", "-c", "feature")
    if by_stash:
        repo.git("stash", "pop")
    repo.commit()
    repo.git("switch", "main")
    assert branches(repo) == ["feature"]
    repo.git("branch", "-D", "feature")
    assert statuses(repo) == {name: "pending"}


def test_a_completion_that_was_committed_on_a_deleted_branch_is_not_copied_to_main(repo, name):
    repo.ok("scope:activate", name)
    finish(repo, name)
    repo.git("switch", "-c", "feature")
    repo.commit()
    repo.git("switch", "main")
    repo.git("branch", "-D", "feature")
    assert repo.refused("scope:complete", name)["code"] == "wrong-folder"


def test_squashing_work_into_a_trial_branch_does_not_take_it_from_its_own(repo, name):
    repo.git("switch", "-c", "feature")
    repo.ok("scope:activate", name)
    repo.commit()
    repo.git("switch", "-c", "trial", "main")
    repo.git("merge", "--squash", "feature")
    repo.commit()
    repo.git("switch", "main")
    repo.ok("status")
    repo.git("branch", "-D", "trial")
    assert branches(repo) == ["feature"]


def test_a_claim_that_was_made_on_a_deleted_branch_still_needs_its_token(repo, name):
    other = repo.worktree("other")
    other.ok("scope:activate", name)
    other.ok("scope:claim", name, "--claim-token", other.json("scope:handoff", name)["claim_token"])
    repo.git("worktree", "remove", "--force", other.root)
    repo.git("branch", "-D", "other")
    repo.ok("next")
    assert repo.refused("scope:activate", name)["code"] == "writer-token"


def test_work_follows_the_branch_that_committed_it_through_a_rename(repo, name):
    repo.ok("scope:activate", name)
    repo.git("switch", "-c", "first")
    repo.commit()
    repo.git("switch", "main")
    repo.git("branch", "-m", "first", "second")
    assert branches(repo) == ["second"]


def test_the_latest_act_to_undo_is_not_another_worktrees(repo, name):
    other = repo.worktree("other")
    own = repo.create("Own", then=["promote"])
    other.ok("scope:activate", name)
    repo.ok("scope:undo", "--latest")
    assert statuses(repo) == {name: "running", own: "proposed"}
