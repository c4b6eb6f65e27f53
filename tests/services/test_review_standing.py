"""A review counts for as long as the work that it judged does, whatever becomes of the reviewer's checkout."""

import pytest

from tests.support.branches import findings, guard, narrate, review_standings

WRONG = "api|a.py|Wrong"


@pytest.fixture(params=["as created", "renamed"])
def name(repo, clock, request):
    repo.ok("policy:set", "requireReview", "true")
    name = repo.create("Work", "It works", then=["promote"])
    if request.param == "renamed":
        name = repo.json("scope:rename", name, "better")["name"]
    repo.commit()
    clock.advance(minutes=1)
    return name


def build(world, name):
    world.ok("scope:activate", name)
    world.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")
    world.commit()
    return world


def discard(repo, world):
    repo.git("worktree", "remove", "--force", world.root)
    repo.git("branch", "-D", world.root.name)


@pytest.fixture
def builder(repo, name):
    """Its work has passed a review, and then failed one in the worktree `reviewer`."""
    builder = build(repo.worktree("builder"), name)
    builder.review(name)
    builder.commit()
    builder.reviewer = builder.worktree("reviewer")
    builder.reviewer.review(name, WRONG)
    return builder


def test_a_pass_outlives_the_reviewers_worktree_but_not_the_work(repo, name):
    builder = build(repo.worktree("builder"), name)
    reviewer = builder.worktree("reviewer")
    reviewer.review(name)
    discard(repo, reviewer)
    builder.ok("scope:complete", name)
    discard(repo, builder)
    assert review_standings(repo) == {"shelved"}


@pytest.mark.parametrize("faults", [(), (WRONG,)])
def test_a_review_goes_with_discarded_work_though_the_reviewers_worktree_stays(repo, name, clock, faults):
    builder = build(repo.worktree("builder"), name)
    builder.ok("evidence:run", name, "--item=1", "--command=true")
    builder.commit()
    builder.worktree("reviewer").review(name, *faults)
    discard(repo, builder)
    assert review_standings(repo) == {"shelved"}
    clock.advance(minutes=1)
    repo.ok("scope:activate", name)
    assert repo.refused("evidence:run", name)["code"] == "no-checks"
    repo.ok("evidence:run", name, "--item=1", "--command=true")
    assert repo.refused("scope:complete", name)["code"] == "review-missing"


def test_a_failure_stays_when_only_a_run_before_it_was_discarded(repo, name):
    builder = build(repo.worktree("builder"), name)
    spike = builder.worktree("spike")
    spike.ok("evidence:run", name, "--item=1", "--command=true")
    builder.worktree("reviewer").review(name, WRONG)
    discard(repo, spike)
    assert builder.refused("scope:complete", name)["code"] == "review-failed"


def test_a_failure_follows_the_work_to_another_branch(repo, name, builder):
    discard(repo, builder.reviewer)
    builder.git("switch", "-c", "second")
    builder.git("branch", "-D", "builder")
    assert builder.refused("scope:complete", name)["code"] == "review-failed"


def test_shelving_hides_a_failure_only_where_it_hides_the_work(repo, name, builder):
    repo.ok("ledger:shelve", name)
    assert review_standings(repo) == {"shelved"}
    assert builder.refused("scope:complete", name)["code"] == "review-failed"
    builder.ok("ledger:shelve", "--branch=builder", "--undo")
    assert builder.refused("scope:complete", name)["code"] == "review-failed"


def test_a_review_of_work_that_has_landed_is_not_shelved_from_another_checkout(repo, name):
    bystander = repo.worktree("bystander")
    build(repo, name).worktree("reviewer").review(name, WRONG)
    bystander.ok("ledger:shelve", name)
    assert repo.refused("scope:complete", name)["code"] == "review-failed"


def test_a_pass_goes_with_the_discarded_completion_that_relied_on_it(repo, name):
    spike = build(repo, name).worktree("spike")
    spike.review(name)
    spike.ok("scope:complete", name)
    discard(repo, spike)
    assert repo.refused("scope:complete", name)["code"] == "review-missing"


def test_a_strangers_review_elsewhere_stops_only_the_verbs_whose_gates_ask_for_reviews(repo, name):
    stranger = build(repo, name).clone("stranger")
    stranger.review(name)
    stranger.commit()
    looking = repo.worktree("looking")
    looking.pull(stranger)
    looking.review(name)
    assert repo.refused("scope:complete", name)["code"] == "work-elsewhere"
    repo.ok("scope:block", name, "--reason=Waiting")
    assert review_standings(repo) == {"elsewhere"}


def complete_with_a_run(world, name):
    world.ok("scope:activate", name)
    world.ok("evidence:run", name, "--item=1", "--command=true")
    world.ok("scope:complete", name)


def test_a_completion_that_an_edit_brings_back_from_a_reset_comes_with_its_runs(repo):
    name, other = repo.create("Work", "It works", then=["promote"]), repo.create("Other")
    base = repo.commit()
    complete_with_a_run(repo, name)
    repo.commit()
    repo.git("reset", "--hard", base)
    repo.ok("scope:depend", name, f"--on={other}")
    repo.commit()
    assert (repo.plan(name)["status"], guard(repo.clone("fresh"), base)) == ("completed", [])


def test_a_shelved_completion_that_is_worked_on_again_has_its_runs_again(repo):
    name = repo.create("Work", "It works", then=["promote"])
    repo.commit()
    builder = repo.worktree("builder")
    complete_with_a_run(builder, name)
    builder.ok("ledger:shelve", name)
    assert review_standings(repo) == {"shelved"}
    narrate(builder, name, "Note")
    builder.ok("ledger:record")
    assert (review_standings(repo), findings(repo)) == ({"elsewhere"}, [])
