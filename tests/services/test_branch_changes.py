"""Work keeps its standing while branches and worktrees are renamed, switched and removed around it."""

import pytest

from tests.support.branches import finish, review_standings, statuses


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


@pytest.mark.parametrize("findings", [[], ["api|a.py|Wrong"]])
def test_a_review_outlives_the_reviewers_worktree_but_not_the_work(repo, name, findings):
    repo.ok("policy:set", "requireReview", "true")
    repo.commit()
    builder = repo.worktree("builder")
    builder.ok("scope:activate", name)
    builder.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")
    builder.commit()
    reviewer = builder.worktree("reviewer")
    reviewer.review(name, *findings)
    repo.git("worktree", "remove", "--force", reviewer.root)
    repo.git("branch", "-D", "reviewer")
    answer = builder.run("scope:complete", name, "--json").json
    assert answer.get("error", {}).get("code") == ("review-failed" if findings else None)
    repo.git("worktree", "remove", "--force", builder.root)
    repo.git("branch", "-D", "builder")
    assert review_standings(repo) == {"shelved"}


def test_a_claim_that_was_made_on_a_deleted_branch_still_needs_its_token(repo, name):
    other = repo.worktree("other")
    other.ok("scope:activate", name)
    other.ok("scope:claim", name, "--claim-token", other.json("scope:handoff", name)["claim_token"])
    repo.git("worktree", "remove", "--force", other.root)
    repo.git("branch", "-D", "other")
    repo.ok("next")
    assert repo.refused("scope:activate", name)["code"] == "writer-token"
