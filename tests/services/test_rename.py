"""A scope takes a new name, by the verb or by `git mv`, and all that is known of it follows."""

import pytest

from tests.support.branches import STARTED, add_criterion, findings, finish, guard, names, narrate, pull

NEW = "2026-07-01-better"


def by_verb(world, name):
    world.ok("scope:rename", name, "better")


def by_git(world, name):
    world.git("add", "-A")
    world.git("mv", world.file(name), world.file(name).with_name(f"{NEW}.xbrief.json"))
    world.ok("ledger:record")


either_way = pytest.mark.parametrize("rename", [by_verb, by_git])


@pytest.fixture
def name(repo, clock):
    name = repo.create("Work", "It works", then=STARTED)
    repo.commit()
    clock.advance(minutes=1)
    return name


@either_way
def test_completed_work_under_a_new_name_is_one_scope_with_no_finding(repo, name, rename):
    start = repo.git("rev-parse", "HEAD")
    finish(repo, name)
    history, before, base = repo.json("scope:show", name)["events"], findings(repo), repo.commit()
    rename(repo, name)
    repo.commit()
    for world in (repo, repo.clone("fresh")):
        assert (names(world), world.states(), findings(world)) == ([NEW], [], before)
        assert guard(world, base) == guard(world, start) == []
        shown = world.json("scope:show", name)
        assert (shown["name"], shown["former_names"], shown["gated"]) == (NEW, [name], True)
        assert shown["events"][: len(history)] == history
    assert {each["id"] for each in history} < {each["id"] for each in repo.json("scope:history", NEW)["events"]}
    assert [repo.json("lifecycle:stats")["flow"][key] for key in ("activated", "completed")] == [1, 1]
    repo.ok("ledger:verify")


@either_way
def test_evidence_and_reviews_follow(repo, name, rename):
    repo.ok("policy:set", "requireReview", "true")
    repo.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")
    repo.review(name, "api|a.py|Wrong")
    base = repo.commit()
    rename(repo, name)
    assert repo.refused("scope:complete", NEW)["code"] == "review-failed"
    repo.review(NEW)
    repo.ok("scope:complete", NEW)
    assert (guard(repo, base), "gate-bypassed" in findings(repo)) == ([], False)


def test_a_review_that_passed_under_the_old_name_still_holds(repo, name):
    repo.ok("policy:set", "requireReview", "true")
    repo.review(name)
    by_verb(repo, name)
    finish(repo, NEW)
    assert repo.status_of(NEW) == "completed"


@either_way
def test_links_and_dependencies_follow(repo, clock, rename):
    epic = repo.create("Epic")
    name = repo.child(epic, "Work")
    task, later = repo.child(name, "Task"), repo.create("Later", then=["promote"])
    repo.ok("scope:depend", later, "--on", name)
    rename(repo, name)
    assert [each["uri"] for each in repo.plan(epic)["references"]] == [f"proposed/{NEW}.xbrief.json"]
    assert repo.plan(task)["planRef"] == f"proposed/{NEW}.xbrief.json"
    assert repo.refused("scope:activate", later)["blockers"] == [NEW]
    for verb in (*STARTED, "complete"):
        repo.ok(f"scope:{verb}", NEW)
    repo.ok("scope:activate", later)
    repo.ok("xbrief:validate")


@pytest.mark.parametrize("renamer_pulls", [True, False])
def test_a_merge_joins_work_that_was_done_under_the_old_name(repo, name, renamer_pulls):
    start, clone = repo.git("rev-parse", "HEAD"), repo.clone("clone")
    by_verb(repo, name)
    narrate(repo, NEW, "New")
    repo.ok("ledger:record")
    narrate(clone, name, "Old")
    finish(clone, name)
    world, other = (repo, clone) if renamer_pulls else (clone, repo)
    pull(world, other)
    for each in (world, world.clone("fresh")):
        assert (names(each), each.states(), each.json("ledger:conflicts")) == ([NEW], [], [])
        assert (each.plan(NEW)["status"], sorted(each.plan(NEW)["narratives"])) == ("completed", ["New", "Old"])
        assert (guard(each, start), "gate-bypassed" in findings(each)) == ([], False)


@pytest.mark.parametrize("kept", ["Ours", "Theirs"])
@pytest.mark.parametrize("edits_first", [True, False])
def test_one_new_name_given_twice_hides_no_conflict(repo, name, kept, edits_first):
    clone = repo.clone("clone")
    for world, title in ((repo, "Ours"), (clone, "Theirs")):
        if edits_first:
            world.edit(name, title=title)
        new = world.json("scope:rename", name, "better-name")["name"]
        world.edit(new, title=title)
        narrate(world, new, title)
        world.ok("ledger:record", f"--actor={title}")
    pull(repo, clone)
    [conflict] = repo.json("ledger:conflicts")
    [side] = (each for each in conflict["sides"] if each["title"] == kept)
    repo.ok("ledger:resolve", conflict["name"], "--keep", side["id"])
    repo.commit()
    for world in (repo, repo.clone("fresh")):
        assert (world.plan(new)["title"], sorted(world.plan(new)["narratives"])) == (kept, ["Ours", "Theirs"])
        assert (names(world), world.states(), world.json("ledger:conflicts")) == ([new], [], [])


def test_a_rename_by_hand_is_shown_before_it_is_recorded_and_keeps_an_edit(repo, name):
    repo.git("mv", repo.file(name), f"xbrief/active/{NEW}.xbrief.json")
    narrate(repo, NEW, "Added")
    count = repo.event_count()
    assert (("renamed", NEW) in repo.states(), repo.event_count()) == (True, count)
    repo.ok("scope:block", NEW)
    assert (names(repo), list(repo.plan(NEW)["narratives"]), repo.states()) == ([NEW], ["Added"], [])


def test_a_rename_does_not_excuse_a_completion_by_hand(repo, name):
    repo.edit(name, status="completed")
    repo.move(name, "completed")
    by_verb(repo, name)
    assert [each["message"] for each in guard(repo, "HEAD")] == ["it reached completed/ past the gate"]
    assert "gate-bypassed" in findings(repo)


def test_a_scope_can_take_its_old_name_back_but_no_other_scope_can(repo, name):
    by_verb(repo, name)
    other = repo.create("Other")
    assert repo.refused("scope:rename", other, name)["code"] == "name-taken"
    repo.ok("scope:rename", NEW, name)
    finish(repo, name)
    assert (names(repo), repo.states(), guard(repo, "HEAD")) == ([other, name], [], [])


def test_a_rename_that_is_only_elsewhere_leaves_this_checkout_alone(repo, name):
    by_verb(repo.worktree("other"), name)
    repo.ok("ledger:rebuild")
    assert (names(repo), names(repo, "--here"), repo.dirty()) == ([NEW], [name], [])


def test_a_path_gives_only_its_name(repo, name):
    assert repo.json("scope:rename", name, "../better")["name"] == NEW
    assert repo.file(NEW).parent == repo.root / "xbrief/active"


@pytest.mark.parametrize("renamer_is_first", [True, False])
def test_a_rename_is_no_way_to_a_second_claim(repo, clock, renamer_is_first):
    name = repo.create("Work", then=["promote"])
    repo.commit()
    other = repo.worktree("other")
    by_verb(other, name)
    (first, its_name), (second, other_name) = [(other, NEW), (repo, name)][:: 1 if renamer_is_first else -1]
    first.ok("scope:activate", its_name, "--actor=ann")
    assert second.refused("scope:activate", other_name, "--actor=bob")["code"] == "work-elsewhere"
    assert second.run("next", "--claim", "--actor=bob", "--json").json["claimed"] is False


@pytest.mark.parametrize("reference", ["work", "better", NEW])
def test_a_scope_that_is_renamed_elsewhere_is_worked_on_under_the_name_that_it_has_here(repo, name, reference):
    by_verb(repo.worktree("other"), name)
    repo.ok("scope:block", reference, "--reason=Waiting")
    assert [path.name for path in repo.root.glob("xbrief/active/*.json")] == [f"{name}.xbrief.json"]
    assert repo.plan(name)["status"] == "blocked"


def test_a_promotion_by_a_name_from_elsewhere_makes_no_second_brief(repo, clock):
    name = repo.create("Idea")
    repo.commit()
    new = repo.worktree("other").json("scope:rename", name, "better-idea")["name"]
    repo.ok("scope:promote", new)
    assert [path.name for path in repo.root.glob("xbrief/*/*.json")] == [f"{name}.xbrief.json"]


def test_words_of_a_former_name_find_the_scope(repo, name):
    by_verb(repo, name)
    assert repo.json("scope:show", "work")["name"] == NEW


@pytest.mark.parametrize("where", ["here", "elsewhere"])
def test_a_claim_follows_a_rename(repo, name, where):
    claim_token = repo.json("scope:handoff", name)["claim_token"]
    token = repo.json("scope:claim", name, "--claim-token", claim_token)["writer_token"]
    repo.commit()
    (repo if where == "here" else repo.worktree("other")).ok("scope:rename", name, "better", "--writer-token", token)
    repo.ok("next")
    assert repo.refused("scope:block", name)["code"] == "writer-token"
    repo.ok("scope:block", name, "--writer-token", token)


def test_a_rename_does_not_excuse_a_criterion_that_a_merge_added(repo, name):
    clone = repo.clone("clone")
    finish(repo, name)
    add_criterion(clone, name, "It is fast")
    clone.ok("ledger:record")
    pull(repo, clone)
    by_verb(repo, name)
    assert "gate-bypassed" in findings(repo)


def test_a_date_that_does_not_exist_is_refused(repo, name):
    assert repo.refused("scope:rename", name, "2026-13-45-work", exit_code=2)["code"] == "bad-usage"


def test_a_stashed_rename_over_a_cancellation_records_no_edit(repo, name):
    new = repo.json("scope:rename", name, "better-name")["name"]
    repo.git("add", "-A")
    repo.git("stash")
    clone = repo.clone("clone")
    clone.ok("scope:cancel", name)
    pull(repo, clone)
    repo.git("stash", "pop", check=False)
    repo.ok("ledger:rebuild")
    assert (repo.status_of(new), "scope.edited" in repo.types(new), findings(repo)) == ("cancelled", False, [])


def test_work_beside_a_rename_and_a_removal_follows_to_the_new_name_at_the_merge(repo, clock):
    name = repo.create("Work", "It works")
    repo.commit()
    clone = repo.clone("clone")
    by_verb(repo, name)
    repo.ok("scope:remove", NEW, "--reason=Not wanted")
    clone.ok("scope:promote", name)
    pull(repo, clone, "--rebase")
    assert (names(repo), repo.status_of(NEW), repo.states()) == ([NEW], "pending", [])


def restated_on_two_sides(repo, name, first_does=lambda world: None):
    """Two clones get one late edit, and each restates it under the new name."""
    first = repo.clone("first")
    narrate(first, name, "Late")
    first.ok("ledger:record")
    first.commit()
    second = first.clone("second")
    first_does(first)
    by_verb(repo, name)
    for world in (first, second):
        pull(world, repo)
    return first, second


@pytest.mark.parametrize("deleter_pulls", [True, False])
@pytest.mark.parametrize("deletes", ["before restating", "after restating", "after the teammate has merged"])
def test_a_deleted_text_stays_deleted_although_a_teammate_restated_it(repo, name, deletes, deleter_pulls):
    def delete(world, name=name):
        world.edit(name, lambda plan: plan["narratives"].pop("Late"))
        world.ok("ledger:record")

    first, second = restated_on_two_sides(repo, name, *[delete] * (deletes == "before restating"))
    narrate(second, NEW, "Other")
    second.ok("ledger:record")
    if deletes == "after the teammate has merged":
        pull(second, first)
    if deletes != "before restating":
        delete(first, NEW)
    world, other = (first, second) if deleter_pulls else (second, first)
    pull(world, other)
    for each in (world, world.clone("fresh")):
        assert (list(each.plan(NEW)["narratives"]), each.states(), each.json("ledger:conflicts")) == (["Other"], [], [])


def test_work_that_two_sides_restated_alike_is_not_restated_again(repo, name):
    first, second = restated_on_two_sides(repo, name)
    for world, key in ((first, "First"), (second, "Second")):
        narrate(world, NEW, key)
        world.ok("ledger:record")
    recorded = {each["id"] for world in (first, second) for each in world.json("scope:history", NEW)["events"]}
    pull(first, second)
    assert {each["id"] for each in first.json("scope:history", NEW)["events"]} == recorded
    assert sorted(first.plan(NEW)["narratives"]) == ["First", "Late", "Second"]


@pytest.mark.parametrize("restates_first", [True, False])
@pytest.mark.parametrize("is_edited", [True, False])
def test_a_restated_link_does_not_bring_back_a_removed_scope_but_an_edit_does(repo, restates_first, is_edited):
    parent = repo.create("Parent", "It works")
    child = repo.child(parent, "Child")
    repo.commit()
    clone = repo.clone("clone")
    if is_edited:
        narrate(clone, child, "Late")
    clone.ok("scope:promote", parent)
    repo.ok("scope:rename", child, NEW)
    if restates_first:
        pull(clone, repo)
    repo.ok("scope:remove", NEW, "--reason=Not wanted")
    pull(clone, repo)
    for each in (clone, clone.clone("fresh")):
        assert (names(each), each.states()) == (sorted([parent, *[NEW] * is_edited]), [])


def test_a_link_to_a_former_name_is_only_a_warning_on_both_sides(repo):
    parent = repo.create("Parent")
    child = repo.child(parent, "Child")
    before = repo.file(parent).read_bytes()
    repo.ok("scope:rename", child, "2026-07-01-renamed")
    repo.file(parent).write_bytes(before)
    found = repo.run("xbrief:validate", "--json").json
    assert (found["errors"], "moved-link" in [each["code"] for each in found["warnings"]]) == ([], True)


def test_a_rename_back_by_hand_is_seen_although_the_old_name_has_work_elsewhere(repo, name):
    other = repo.worktree("other")
    repo.ok("scope:rename", name, "2026-07-01-renamed")
    narrate(repo, "2026-07-01-renamed", "Later")
    repo.ok("ledger:record")
    repo.commit()
    other.ok("scope:edit", name, "--description=Elsewhere")
    (path := repo.file("2026-07-01-renamed")).rename(path.with_name(f"{name}.xbrief.json"))
    repo.ok("ledger:rebuild")
    assert [each.name for each in path.parent.glob("*.json")] == [f"{name}.xbrief.json"]


def test_a_removal_stands_although_a_teammate_restated_the_same_work(repo, name):
    first, second = restated_on_two_sides(repo, name)
    first.ok("scope:remove", NEW, "--reason=Not wanted")
    pull(second, first)
    assert (names(second), second.states()) == ([], [])


def merged_by_git_alone(repo, name):
    """Git follows the rename, and so puts a criterion that was added under the old name into the new file."""
    clone = repo.clone("clone")
    clone.ok("scope:edit", name, "--add-item=Late")
    by_verb(repo, name)
    for world in (repo, clone):
        world.commit()
    return clone


def test_work_that_git_moved_to_the_new_name_is_no_edit_of_whoever_records_next(repo, name):
    repo.pull(merged_by_git_alone(repo, name))
    other = repo.clone("other")
    other.ok("ledger:record")
    assert "scope.edited" not in [each["type"] for each in other.json("ledger:log") if each["stream"] == NEW]
    repo.ok("ledger:rebuild")
    repo.ok("scope:edit", NEW, "--remove-item=2")
    pull(other, repo)
    assert [each["title"] for each in other.plan(NEW)["items"]] == ["It works"]


def test_check_fails_a_change_whose_merge_would_leave_work_under_the_old_name(repo, name):
    clone = merged_by_git_alone(repo, name)
    clone.git("fetch", "origin")
    [error] = (each for each in clone.run("check", "--json").json["checks"] if each["level"] == "error")
    assert "git merge origin/main" in error["fix"]
    pull(clone, repo)
    clone.git("fetch", "origin")
    clone.ok("check")


def test_whoever_lost_requeued_work_stays_refused_after_a_rename(repo):
    name = repo.create("Work", "It works", then=["promote"])
    repo.ok("scope:activate", name, "--actor=slow")
    repo.ok("scope:requeue", name, "--reason=Slow", "--confirm")
    repo.ok("scope:rename", name, NEW)
    repo.ok("scope:activate", NEW, "--actor=quick")
    state = "evidence:record", NEW, "--item=1", "--kind=test", "--pointer=p"
    assert repo.refused(*state, "--actor=slow")["code"] == "requeued"


def test_a_rename_hides_no_conflict_between_the_old_holder_and_the_new(repo, name):
    clone = repo.clone("clone")
    finish(clone, name)
    repo.ok("scope:requeue", name, "--reason=Slow", "--confirm")
    by_verb(repo, name)
    repo.ok("scope:activate", NEW, "--actor=bob")
    pull(clone, repo)
    assert [each["fields"] for each in clone.json("ledger:conflicts")] == [["holder"]]


def test_an_edit_from_before_a_removal_under_the_old_name_is_restated_as_work(repo):
    parent = repo.create("Parent", "It works")
    child = repo.child(parent, "Child")
    repo.commit()
    remover, mover = repo.clone("remover"), repo.clone("mover")
    narrate(remover, child, "Late")
    remover.ok("scope:remove", child, "--reason=Not wanted")
    mover.ok("scope:promote", parent)
    repo.ok("scope:rename", child, NEW)
    pull(mover, remover)
    pull(mover, repo)
    repo.ok("scope:remove", NEW, "--reason=Not wanted")
    pull(mover, repo)
    assert list(mover.plan(NEW)["narratives"]) == ["Late"]
