"""A scope leaves the project, and its history stays."""

import json

import pytest

from tests.support.branches import STARTED, findings, guard, names, narrate, pull

REASON = "--reason=It belongs to another project"


@pytest.fixture
def name(repo, clock):
    name = repo.create("Work", "It works", then=STARTED)
    repo.commit()
    return name


def test_a_brief_that_was_deleted_on_purpose_fails_the_guard_until_it_is_removed(repo, name):
    base = repo.git("rev-parse", "HEAD")
    repo.file(name).unlink()
    [error] = guard(repo, base)
    assert "scope:remove" in error["fix"]
    repo.ok("scope:remove", name, REASON)
    repo.commit()
    for world in (repo, repo.clone("fresh")):
        assert world.json("ledger:rebuild")["written"] == []
        assert (names(world), world.states(), guard(world, base), findings(world)) == ([], [], [], [])


def test_its_history_stays_with_the_last_edit(repo, name, clock):
    narrate(repo, name, "Unrecorded")
    clock.advance(hours=2)
    repo.ok("scope:remove", name, REASON)
    assert not list(repo.root.glob("xbrief/active/*.json"))
    assert "Unrecorded" in repo.ok("ledger:export").out
    assert "another project" in repo.ok("scope:history", name).out
    assert names(repo, "--as-of=2026-07-01T13:00:00Z") == [name]
    assert repo.refused("scope:show", name)["code"] == "scope-not-found"
    assert repo.create("Work") != name
    repo.ok("ledger:verify")


def test_links_to_it_go_and_a_dependent_is_told(repo, clock):
    epic = repo.create("Epic")
    name = repo.child(epic, "Work")
    task, later = repo.child(name, "Task"), repo.create("Later", then=["promote"])
    repo.ok("scope:depend", later, "--on", name)
    assert f"scope:depend {later} --remove {name}" in repo.ok("scope:remove", name, REASON).err
    assert (repo.json("scope:show", epic)["children"], repo.json("scope:show", task)["parents"]) == ([], [])
    assert repo.refused("scope:activate", later)["code"] == "dependency-unmet"
    repo.ok("scope:depend", later, "--remove", name)
    repo.ok("scope:activate", later)
    repo.ok("xbrief:validate")


def test_a_teammates_edit_beside_a_removal_is_not_lost(repo, name):
    clone = repo.clone("clone")
    repo.ok("scope:remove", name, REASON)
    narrate(clone, name, "Theirs")
    clone.ok("ledger:record")
    pull(repo, clone)
    for world in (repo, repo.clone("fresh")):
        assert (list(world.plan(name)["narratives"]), world.states()) == (["Theirs"], [])


def test_a_removal_that_is_only_elsewhere_leaves_this_checkout_alone(repo, name):
    repo.worktree("other").ok("scope:remove", name, REASON)
    repo.ok("ledger:rebuild")
    assert (names(repo, "--here"), repo.dirty()) == ([name], [])
    assert repo.refused("scope:block", name)["code"] == "work-elsewhere"


def test_it_needs_a_reason(repo, name):
    assert "reason" in repo.refused("scope:remove", name, "--reason= ", exit_code=2)["message"]


def test_words_of_its_name_say_that_it_was_removed_and_find_its_history(repo, name):
    repo.ok("scope:remove", name, REASON)
    for verb in ("scope:show", "scope:block"):
        error = repo.refused(verb, "work")
        assert (error["code"], error["message"]) == ("scope-not-found", f"{name} was removed.")
    assert repo.json("scope:history", "work")["events"][-1]["type"] == "scope.removed"


def test_a_removal_is_undone_with_its_evidence(repo, name, clock):
    repo.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")
    before, base = repo.plan(name), repo.commit()
    repo.ok("scope:remove", name, REASON)
    repo.commit()
    repo.ok("scope:undo", "work")
    repo.commit()
    for world in (repo, repo.clone("fresh")):
        assert (world.plan(name), world.states(), guard(world, base)) == (before, [], [])
    repo.ok("scope:complete", name)
    repo.ok("ledger:verify")


def test_undoing_a_removal_meets_the_cap(repo, name):
    repo.ok("policy:set", "wipCap", "1")
    repo.ok("scope:remove", name, REASON)
    repo.create("Other", then=["promote"])
    assert repo.refused("scope:undo", name)["code"] == "wip-cap"
    repo.ok("scope:undo", name, "--force")
    assert "forced-promotion" in findings(repo)


def test_a_scope_that_is_removed_only_elsewhere_is_still_listed_and_found_here(repo, name):
    repo.worktree("other").ok("scope:remove", name, REASON)
    assert [(each["name"], each["place"]["branch"]) for each in repo.json("scope:list")] == [(name, "other")]
    assert repo.json("scope:show", "work")["name"] == name


def test_it_is_removed_again_by_the_verb_and_not_by_a_second_undo(repo, name):
    repo.ok("scope:remove", name, REASON)
    repo.ok("scope:undo", name)
    assert "scope:remove" in repo.refused("scope:undo", name)["fix"]


def test_its_brief_put_back_by_hand_with_less_in_it_is_the_scope_again(repo, name):
    path, data = repo.file(name).relative_to(repo.root), json.loads(repo.file(name).read_text("utf-8"))
    repo.ok("scope:remove", name, REASON)
    repo.commit()
    data["plan"]["items"] = []
    repo.put(path, data)
    repo.ok("ledger:rebuild")
    assert (names(repo), repo.plan(name)["items"]) == ([name], [])


def test_a_scope_that_two_clones_bring_back_keeps_the_edits_of_both(repo, name):
    repo.ok("scope:remove", name, REASON)
    repo.commit()
    other = repo.clone("other")
    for world, key in ((repo, "Ours"), (other, "Theirs")):
        world.ok("scope:undo", name)
        narrate(world, name, key)
        world.ok("ledger:record")
    pull(repo, other)
    assert {"Ours", "Theirs"} <= repo.plan(name)["narratives"].keys()


def test_a_roadmap_that_two_clones_bring_back_keeps_the_edits_of_both(repo, person):
    path, text = "agents/roadmaps/plan.md", "## Phase 1\n- [ ] One\n- [ ] Two\n- [ ] Three\n"
    repo.put(path, text)
    repo.ok("ledger:record")
    (repo.root / path).unlink()
    repo.ok("ledger:forget", path, "--confirm")
    repo.commit()
    other = repo.clone("other")
    for world, step in ((repo, "One"), (other, "Three")):
        world.put(path, text.replace(f"[ ] {step}", f"[x] {step}"))
        world.ok("ledger:record")
    pull(repo, other)
    assert (repo.root / path).read_text("utf-8") == "## Phase 1\n- [x] One\n- [ ] Two\n- [x] Three\n"
