"""Two branches make different scopes under one name. A resolution leaves each with what was its own."""

import pytest

from tests.support.branches import STARTED, finish, names, narrate, pull


@pytest.fixture
def ann(repo):
    repo.commit()
    return repo


@pytest.fixture
def bob(ann):
    return ann.clone("bob")


def resolve(world, keeping):
    """Keep the name for the scope that has this criterion. Returns the names of the one kept, and of the other."""
    [conflict] = world.json("ledger:conflicts")
    side, *_ = (each["id"] for each in conflict["sides"] if keeping in each["values"].values())
    [other] = world.json("ledger:resolve", conflict["name"], f"--keep={side}")["renamed"]
    world.commit()
    return conflict["name"], other


def separate(ann, bob, keeper):
    """Bob merges Ann's work and resolves. Returns what her scope is then called, and what his is."""
    pull(bob, ann)
    kept, other = resolve(bob, f"{keeper} works")
    return (kept, other) if keeper == "Ann's" else (other, kept)


def run(world, name, *command):
    return world.run("evidence:run", name, "--item=1", "--", "git", *command)


def errors(world):
    found = world.run("check", "--base-ref=FETCH_HEAD", "--json").json["checks"]
    return [each["message"] for each in found if each["level"] == "error"]


either_keeps = pytest.mark.parametrize("keeper", ["Ann's", "Bob's"])


@either_keeps
def test_check_runs_the_test_of_each_again(ann, bob, keeper):
    ann.create("Idea", "Ann's works")
    name = bob.create("Idea", "Bob's works", then=STARTED)
    bob.git("tag", "there")
    run(bob, name, "rev-parse", "--verify", "there")
    bob.ok("scope:complete", name)
    separate(ann, bob, keeper)
    assert errors(bob) == []
    bob.git("tag", "--delete", "there")
    assert ["item 1: it exited" in each for each in errors(bob)] == [True]


@either_keeps
@pytest.mark.parametrize("failure", ["run", "review"])
def test_a_failure_stays_with_its_own_scope_whatever_the_other_passed(ann, bob, clock, keeper, failure):
    name = bob.create("Idea", "Bob's works", then=STARTED)
    run(bob, name, "--version")
    run(bob, name, "--no-such-flag") if failure == "run" else bob.review(name, "api|a.py|Wrong")
    ann.create("Idea", "Ann's works", then=STARTED)
    for _ in range(3):  # so that hers are later in the stream's order
        run(ann, name, "--version")
        ann.review(name)
    hers, his = separate(ann, bob, keeper)
    for world in (bob.clone("fresh"), bob):
        if failure == "run":
            assert world.refused("scope:complete", his)["code"] == "evidence-missing"
        else:
            assert world.json("scope:proof", his)["review"]["outcome"] == "failed"
        assert "Warning: Completed, but not proven" not in world.run("scope:complete", hers).err
        assert world.status_of(hers) == "completed"
        world.ok("ledger:verify")


@either_keeps
def test_work_that_had_landed_stays_landed_and_is_not_judged_again(ann, keeper):
    ann.ok("policy:set", "requireReview", "true")
    ann.commit()
    bob = ann.clone("bob")
    name = ann.create("Idea", "Ann's works", then=STARTED)
    ann.review(name)
    finish(ann, name)
    bob.create("Idea", "Bob's works", then=STARTED)
    (bob.root / "bob.py").write_text("pass\n")
    hers, his = separate(ann, bob, keeper)
    bob.git("fetch", "origin")
    assert errors(bob) == []
    assert [bool(bob.json("scope:show", each)["landed"]) for each in (hers, his)] == [True, False]
    assert [each["known"] for each in bob.json("scope:proof", hers)["criteria"]] == ["stated"]


@either_keeps
def test_relatives_and_comments_follow_their_own_scope(ann, keeper):
    epic = ann.create("Epic")
    ann.commit()
    bob = ann.clone("bob")
    for world, who in ((ann, "Ann"), (bob, "Bob")):
        made = ("--title=Idea", f"--item={who}'s works", f"--parent={epic}", f"--actor={who}")
        name = world.json("scope:create", *made)["name"]
        world.ok("scope:create", f"--title=Child of {who}", f"--parent={name}")
        world.ok("scope:comment", name, f"From {who}", f"--actor={who}")
    hers, his = separate(ann, bob, keeper)
    for who, name in (("ann", hers), ("bob", his)):
        [child] = (each for each in names(bob) if each.endswith(who))
        assert bob.plan(child)["planRef"] == f"proposed/{name}.xbrief.json"
        assert [each["text"] for each in bob.json("scope:show", name)["comments"]] == [f"From {who.title()}"]
    assert {each["uri"] for each in bob.plan(epic)["references"]} == {f"proposed/{e}.xbrief.json" for e in (hers, his)}
    bob.ok("xbrief:validate")


@either_keeps
def test_a_dependent_waits_for_both(ann, bob, keeper):
    finish(ann, ann.create("Idea", "Ann's works", then=STARTED))
    name = bob.create("Idea", "Bob's works")
    waiting = bob.json("scope:create", "--title=Next", "--item=It works", f"--depends-on={name}")["name"]
    bob.ok("scope:promote", waiting)
    _, his = separate(ann, bob, keeper)
    assert bob.refused("scope:activate", waiting)["blockers"] == [his]


def test_a_scope_that_was_renamed_into_the_dispute_keeps_its_first_name_and_its_review(ann):
    first = ann.create("Work", "Ann's works", then=STARTED)
    ann.review(first, "api|a.py|Wrong")
    ann.commit()
    bob = ann.clone("bob")
    ann.ok("scope:rename", first, bob.create("Idea", "Bob's works"))
    hers, his = separate(ann, bob, "Bob's")
    assert (bob.json("scope:show", first)["name"], bob.json("scope:show", his)["former_names"]) == (hers, [])
    assert bob.json("scope:proof", hers)["review"]["outcome"] == "failed"


def test_the_builder_of_a_scope_that_lost_its_name_is_no_independent_reviewer(ann):
    ann.ok("policy:set", "requireIndependentReview", "true")
    ann.commit()
    bob = ann.clone("bob")
    ann.create("Idea", "Ann's works")
    name = bob.create("Idea", "Bob's works", then=["promote"])
    bob.ok("scope:activate", name, "--actor=bob")
    bob.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p", "--actor=bob")
    _, his = separate(ann, bob, "Ann's")
    bob.run("review:record", his, "--actor=bob", '--report={"blocking": 0}')
    assert bob.run("scope:complete", his, "--actor=lead").code == 1


def test_late_work_weakens_neither_and_the_copy_keeps_its_review_and_its_links(ann):
    ann.ok("policy:set", "requirePersonToWeakenCriteria", "true")
    ann.commit()
    bob = ann.clone("bob")
    ann.create("Idea", "Ann's works", then=["promote"])
    name = bob.create("Idea", "Bob's works", then=STARTED)
    child = bob.child(name, "Child")
    bob.review(name, "api|a.py|Wrong")
    bob.commit()
    late = bob.clone("late")
    separate(ann, bob, "Ann's")
    late.ok("scope:edit", name, "--add-item=More")
    pull(late, bob)
    _, his = resolve(late, "Ann's works")
    assert (errors(late), names(late)) == ([], sorted([name, his, child]))
    assert late.plan(child)["planRef"] == f"active/{his}.xbrief.json"
    assert late.json("scope:proof", his)["review"]["outcome"] == "failed"


def test_a_copy_that_was_reviewed_since_is_not_replaced(ann, bob):
    ann.create("Idea", "Ann's works")
    name = bob.create("Idea", "Bob's works", then=STARTED)
    bob.commit()
    late = bob.clone("late")
    _, copy = separate(ann, bob, "Ann's")
    bob.review(copy, "api|a.py|Wrong")
    narrate(late, name, "Late")
    late.ok("ledger:record")
    pull(late, bob)
    assert sorted([*resolve(late, "Ann's works"), copy]) == names(late)


def outcome_of_review(world, name):
    return (world.json("scope:proof", name)["review"] or {}).get("outcome")


@either_keeps
def test_a_review_from_the_reviewers_worktree_follows_its_scope(ann, bob, keeper):
    ann.create("Idea", "Ann's works")
    name = bob.create("Idea", "Bob's works", then=STARTED)
    bob.commit()
    bob.worktree("review").review(name, "api|a.py|Wrong")
    hers, his = separate(ann, bob, keeper)
    assert [outcome_of_review(bob.clone(each), each) for each in (hers, his)] == [None, "failed"]


@either_keeps
def test_a_failure_that_arrives_after_the_resolution_finds_its_scope(ann, bob, keeper):
    ann.create("Idea", "Ann's works")
    name = bob.create("Idea", "Bob's works", then=STARTED)
    run(bob, name, "--version")
    bob.commit()
    hers, his = separate(ann, resolver := bob.clone("resolver"), keeper)
    run(bob, name, "--no-such-flag")
    bob.review(name, "api|a.py|Wrong")
    pull(bob, resolver)
    for world in (bob.clone("fresh"), bob):
        assert world.refused("scope:complete", his)["code"] == "evidence-missing"
        assert [outcome_of_review(world, each) for each in (hers, his)] == [None, "failed"]
        count = world.event_count()
        world.ok("ledger:rebuild")
        assert world.event_count() == count


@pytest.mark.parametrize("side", [0, 1])
def test_scopes_with_one_text_keep_their_own_reviews_and_comments(ann, bob, side):
    for world in (ann, bob):
        name = world.create("Idea", "It works", then=STARTED)
        world.ok("scope:edit", name, f"--tag={world.root.name}")
        world.ok("scope:comment", name, world.root.name)
    bob.review(name, "api|a.py|Wrong")
    pull(bob, ann)
    bob.ok("scope:comment", name, "both")
    bob.ok("ledger:resolve", name, "--keep", bob.json("ledger:conflicts")[0]["sides"][side]["id"])
    for each in names(bob):
        [who] = bob.plan(each)["tags"]
        assert sorted(e["text"] for e in bob.json("scope:show", each)["comments"]) == sorted([who, "both"])
        assert outcome_of_review(bob, each) == ("failed" if who == "bob" else None)


@either_keeps
def test_a_weakening_counts_against_its_own_scope_alone(ann, keeper):
    ann.ok("policy:set", "requirePersonToWeakenCriteria", "true")
    ann.commit()
    bob = ann.clone("bob")
    ann.create("Idea", "Ann's works", then=STARTED)
    bob.ok("scope:edit", bob.create("Idea", "Bob's works", "It is hard", then=STARTED), "--remove-item=2")
    hers, his = separate(ann, bob, keeper)
    found = ([e["kind"] for e in bob.json("scope:proof", each)["findings"]] for each in (hers, his))
    assert list(found) == [[], ["criteria-weakened", "ticked-by-hand"]]
    finish(bob, hers)
    bob.ok("evidence:record", his, "--item=1", "--kind=test", "--pointer=p")
    assert bob.refused("scope:complete", his)["code"] == "criteria-weakened"


@pytest.mark.parametrize("keeper", ["Ann's", "Bob's"])
def test_a_scope_that_was_renamed_to_avoid_the_clash_keeps_its_new_name(ann, bob, keeper):
    name = ann.create("Idea", "Ann's works")
    bob.review(bob.create("Idea", "Bob's works", then=STARTED), "api|a.py|Wrong")
    his = bob.json("scope:rename", name, "other")["name"]
    narrate(bob, his, "Later")
    bob.ok("ledger:record")
    hers, _ = separate(ann, bob, keeper)
    for world in (bob, bob.clone("fresh")):
        assert (names(world), world.states(), world.json("ledger:conflicts")) == (sorted([hers, his]), [], [])
        assert [world.plan(each)["items"][0]["title"] for each in (hers, his)] == ["Ann's works", "Bob's works"]
        assert [outcome_of_review(world, each) for each in (hers, his)] == [None, "failed"]
        assert list(world.plan(his)["narratives"]) == ["Later"]


def test_a_scope_that_was_removed_as_a_duplicate_stays_removed(ann, bob):
    name = ann.create("Idea", "Ann's works")
    bob.review(bob.create("Idea", "Bob's works", then=STARTED), "api|a.py|Wrong")
    bob.ok("scope:remove", name, "--reason=A duplicate")
    pull(bob, ann)
    [side] = (each for each in bob.json("ledger:conflicts")[0]["sides"] if each["status"] == "proposed")
    assert bob.json("ledger:resolve", name, "--keep", side["id"])["renamed"] == []
    assert (names(bob), bob.states(), outcome_of_review(bob, name)) == ([name], [], None)


def test_an_undo_takes_back_only_the_scopes_own_act(ann, bob):
    ann.create("Idea", "Ann's works", then=["promote"])
    bobs = bob.json("scope:block", bob.create("Idea", "Bob's works", then=STARTED))["event"]
    hers, _ = separate(ann, bob, "Ann's")
    assert bob.refused("scope:undo", bobs)["code"] == "not-undoable"
    assert [each["type"] for each in bob.json("scope:undo", hers)["undone"]] == ["scope.promoted"]
    assert bob.status_of(hers) == "proposed"


def test_a_redaction_blanks_the_copy_too(ann, bob, person):
    ann.create("Idea", "Ann's works")
    secret = bob.json("scope:comment", bob.create("Idea", "Bob's works"), "hunter2")["event"]
    separate(ann, bob, "Ann's")
    assert len(bob.json("ledger:redact", secret, "--reason=A secret", "--confirm")["redacted"]) == 2
    assert [path for path, content in bob.tree().items() if b"hunter2" in content] == []


def test_work_that_has_started_follows_the_dependency_that_it_had_met(ann, bob):
    ann.create("Idea", "Ann's works")
    finish(bob, name := bob.create("Idea", "Bob's works", then=STARTED))
    started = bob.json("scope:create", "--title=Next", "--item=It works", f"--depends-on={name}")["name"]
    for verb in STARTED:
        bob.ok(f"scope:{verb}", started)
    _, his = separate(ann, bob, "Ann's")
    assert bob.plan(started)["metadata"]["dependencies"] == [his]
