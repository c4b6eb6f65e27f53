"""Putting unlanded work aside, and taking it back."""

import pytest

from tests.support.branches import finish, squash, statuses


@pytest.fixture
def name(repo, clock):
    name = repo.create("Work", "It works", then=["promote"])
    repo.commit()
    return name


@pytest.fixture
def spike(repo, name):
    """A worktree in which the scope is completed."""
    spike = repo.worktree("spike")
    spike.ok("scope:activate", name, "--actor=ann")
    finish(spike, name)
    spike.commit()
    return spike


def test_shelved_work_no_longer_refuses_a_claim_and_is_not_brought_along(repo, name, spike):
    assert repo.run("scope:activate", name, "--actor=bob").code == 1
    assert repo.ok("ledger:shelve", name, "--reason=Abandoned").out == f"Shelved 3 events of {name}\n"
    assert (statuses(repo), repo.dirty()) == ({name: "pending"}, [])
    repo.ok("scope:activate", name, "--actor=bob")
    repo.commit()
    assert repo.clone("fresh").types(name)[-2:] == ["scope.promoted", "scope.activated"]
    assert repo.json("ledger:conflicts") == []
    repo.ok("ledger:verify")


def test_shelved_work_still_counts_where_its_files_are(repo, name, spike):
    repo.ok("ledger:shelve", name)
    assert (statuses(spike), spike.states()) == ({name: "completed"}, [])
    squash(repo, "spike")
    assert statuses(repo) == {name: "completed"}


@pytest.mark.parametrize("which", ["work", "--branch=spike"])
def test_shelving_is_undone(repo, name, spike, which):
    shelved = repo.json("ledger:shelve", which)
    assert repo.json("ledger:shelve", which)["changed"] is False
    assert repo.json("ledger:shelve", which, "--undo") == shelved | {"undone": True}
    assert statuses(repo) == {name: "completed"}
    assert repo.json("ledger:shelve", which, "--undo")["changed"] is False


def test_shelving_a_branch_leaves_other_branches_alone(repo, name, spike):
    dropped, kept = spike.create("Dropped"), repo.worktree("other").create("Kept")
    assert repo.json("ledger:shelve", "--branch=spike")["streams"] == [dropped, name]
    assert statuses(repo) == {name: "pending", kept: "proposed"}
    assert dropped in repo.ok("ledger:export").out
    repo.ok("ledger:shelve", dropped, "--undo")
    assert statuses(repo) == {name: "pending", kept: "proposed", dropped: "proposed"}


def test_what_has_landed_cannot_be_shelved(repo, name, spike):
    old = repo.worktree("old")
    squash(repo, "spike")
    assert old.json("ledger:shelve", name)["changed"] is False
    assert statuses(old) == {name: "completed"}


def test_what_a_reset_took_stays_away_once_it_is_shelved(repo, name):
    repo.ok("scope:cancel", name)
    repo.git("add", "-A")
    repo.git("reset", "--hard")
    repo.ok("ledger:shelve", name)
    repo.ok("scope:activate", name)
    assert repo.types(name)[-2:] == ["scope.promoted", "scope.activated"]


def test_a_failed_review_of_work_that_is_active_here_cannot_be_shelved(repo, name):
    repo.ok("policy:set", "requireReview", "true")
    repo.ok("scope:activate", name)
    repo.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")
    repo.review(name)
    repo.commit()
    repo.worktree("reviewer").review(name, "api|a.py|Wrong")
    assert "were not shelved" in repo.ok("ledger:shelve", "--branch=reviewer").err
    assert repo.refused("scope:complete", name)["code"] == "review-failed"


@pytest.mark.parametrize("arguments", [[], ["work", "--branch=main"]])
def test_it_takes_either_a_scope_or_a_branch(repo, name, arguments):
    assert "either" in repo.refused("ledger:shelve", *arguments, exit_code=2)["message"]


def test_what_landed_and_was_reverted_cannot_be_shelved(repo, name, spike):
    repo.git("revert", "--no-edit", squash(repo, "spike"))
    assert not repo.json("ledger:shelve", name)["changed"]
