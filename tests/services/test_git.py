"""History that travels with worktrees, branches and clones, in real repositories."""

import json
import os
import shutil

import pytest

from tests.support.branches import add_criterion, finish, names
from tests.support.world import World, brief


@pytest.fixture
def name(repo, clock):
    name = repo.create("Work", "It works", then=["promote"])
    repo.commit()
    clock.advance(minutes=1)
    return name


def test_two_worktrees_cannot_both_activate(repo, name):
    other = repo.worktree("other")
    repo.ok("scope:activate", name, "--actor=ann")
    assert f"ann has it in {repo.root}" in other.refused("scope:activate", name)["message"]


def test_a_verb_dirties_only_its_own_scope(repo, name):
    unrelated = repo.create("Unrelated")
    repo.commit()
    other = repo.worktree("other")
    repo.ok("scope:promote", unrelated)
    repo.create("Elsewhere")
    other.ok("scope:activate", name)
    [event_file, *briefs] = other.dirty()
    assert event_file.startswith(".xledger/")
    assert briefs == [f"xbrief/{folder}/{name}.xbrief.json" for folder in ("active", "pending")]
    other.ok("ledger:rebuild", "--check")
    assert other.json("ledger:rebuild")["written"] == []
    other.ok("roadmap:render")
    assert "Elsewhere" not in (other.root / "ROADMAP.md").read_text()
    other.ok("ledger:rebuild", "--latest")
    assert (other.states(), "Elsewhere" in (other.root / "ROADMAP.md").read_text()) == ([], True)


@pytest.mark.parametrize("before_init", [False, True])
def test_an_old_worktree_moves_nothing_back(empty, before_init):
    empty.git("init")
    name, other = empty.add("a", "pending", items=["one"]), empty.add("b")
    first = empty.commit()
    empty.ok("init")
    second = empty.commit()
    add_criterion(empty, name, "two")
    empty.ok("scope:activate", name)
    finish(empty, name)
    empty.commit()
    old = empty.worktree("old", first if before_init else second)
    for args in (["status"], ["ledger:record"], ["scope:promote", other], ["ledger:rebuild"], ["init"]):
        old.ok(*args)
    shown = old.json("scope:show", name)
    assert (shown["status"], len(shown["items"]), old.plan(name)["status"]) == ("completed", 2, "pending")


def test_each_clone_creates(repo, name):
    clone = repo.clone("clone")
    second = clone.create("Second")
    clone.commit()
    repo.pull(clone)
    assert names(repo) == names(clone) == [second, name]
    assert repo.states() == clone.states() == []


def test_a_scope_on_a_branch_survives(repo, name):
    repo.git("checkout", "-b", "branch")
    other = repo.create("On a branch")
    add_criterion(repo, name, "Added on the branch")
    repo.ok("ledger:record")
    repo.commit()
    repo.git("checkout", "main")
    assert repo.ok("scope:list").err == ""
    repo.ok("ledger:record")
    repo.ok("ledger:rebuild")
    assert repo.dirty() == []
    repo.git("merge", "branch")
    assert (repo.status_of(other), len(repo.json("scope:show", name)["items"]), repo.states()) == ("proposed", 2, [])


def test_an_old_branch_does_not_undo_a_cancellation(repo, name):
    path = repo.file(name).relative_to(repo.root)
    repo.git("branch", "old")
    repo.ok("scope:cancel", name)
    repo.commit()
    repo.git("checkout", "old", "--", path)
    repo.commit()
    for world in (repo, repo.clone("clone")):
        world.ok("ledger:record")
        assert (world.status_of(name), world.states()) == ("cancelled", [("behind", name)])


@pytest.mark.parametrize("how", [["merge", "--no-edit"], ["merge", "--squash"], ["rebase"]], ids=" ".join)
def test_branches_merge_cleanly(repo, name, how):
    repo.ok("scope:activate", name)
    repo.commit()
    other = repo.worktree("other")
    finish(repo, name)
    ours = repo.create("Ours", then=["promote"])
    theirs = other.create("Theirs", then=["promote", "activate"])
    for world in (repo, other):
        world.commit()
    repo.git(*how, "other")
    repo.commit()
    for world in (repo, repo.clone("clone")):
        assert [world.plan(each)["status"] for each in (name, ours, theirs)] == ["completed", "pending", "running"]
        assert world.states() == []


def test_a_missing_ancestor_is_reported(repo, name):
    repo.git("checkout", "-b", "branch")
    add_criterion(repo, name, "Second")
    repo.ok("ledger:record")
    first = repo.commit()
    repo.edit(name, title="Later")
    repo.ok("ledger:record")
    later = repo.commit()
    repo.git("checkout", "main")
    repo.git("cherry-pick", later)
    assert "ancestor" in repo.refused("ledger:rebuild", "--check")["message"]
    clone = repo.clone("clone")
    assert "its ancestor" in clone.ok("scope:list").err
    assert clone.refused("scope:activate", name)["code"] == "ancestor-missing"
    assert (clone.run("ledger:record").code, clone.run("ledger:rebuild", "--force").code, clone.dirty()) == (1, 1, [])
    assert clone.json("scope:show", name)["title"] == "Work"
    clone.create("Others still work")
    clone.git("cherry-pick", first)
    assert (clone.json("scope:show", name)["title"], clone.states()) == ("Later", [])


def test_a_verb_brings_its_own_scopes_history_and_not_that_of_a_relative(repo, name):
    other = repo.worktree("other")
    child = repo.json("scope:create", "--title=Child", "--parent", name)["name"]
    assert f"Brought along 1 event file with the history of {name}." in other.ok("scope:activate", name).err
    other.commit()
    clone = other.clone("clone")
    assert (names(clone), clone.states()) == ([name], [])
    repo.commit()
    repo.git("merge", "--no-edit", "other")
    repo.ok("ledger:rebuild")
    assert (repo.json("scope:show", child)["parents"], repo.states()) == ([name], [])
    assert "moved-link" in [each["code"] for each in repo.json("xbrief:validate")["warnings"]]


def merge_both_ways(one, other):
    """Each merges the other's commit by itself, and mends what git could not."""
    commits = [world.commit() for world in (one, other)]
    for world, remote, commit in ((one, other, commits[1]), (other, one, commits[0])):
        world.git("fetch", remote.root, commit)
        world.git("merge", "--no-edit", commit, check=False)
        world.ok("ledger:rebuild")
        world.commit()
    assert one.tree() == other.tree()


def test_complete_against_cancel(repo, name):
    repo.ok("scope:activate", name)
    repo.ok("roadmap:render")
    repo.commit()
    clone = repo.clone("clone")
    add_criterion(repo, name, "Ours")
    finish(repo, name)
    add_criterion(clone, name, "Theirs")
    clone.ok("scope:cancel", name)
    for world in (repo, clone):
        world.ok("roadmap:render")
    merge_both_ways(repo, clone)
    [conflict] = repo.json("ledger:conflicts")
    assert (clone.json("ledger:conflicts"), conflict["fields"]) == ([conflict], ["status"])
    assert repo.refused("scope:restore", name)["code"] == "conflict"
    assert "in conflict" in clone.run("verify:completed-write-guard", "--base-ref=HEAD").out
    repo.create("Others still work")
    assert repo.refused("ledger:resolve", name, "--keep", "0" * 64)["code"] == "not-a-side"
    [kept] = [side["id"] for side in conflict["sides"] if side["type"] == "scope.cancelled"]
    repo.ok("ledger:resolve", name, "--keep", kept[:8])
    merge_both_ways(repo, clone)
    assert (clone.json("ledger:conflicts"), clone.plan(name)["status"], clone.states()) == ([], "cancelled", [])
    assert sorted(item["title"] for item in clone.plan(name)["items"]) == ["It works", "Ours", "Theirs"]


@pytest.mark.parametrize("typed", [False, True])
def test_a_key_that_git_kept_twice_is_mended_unless_someone_typed_there_since(repo, name, typed):
    clone = repo.clone("clone")
    for world, tag, split in ((repo, "a", str.partition), (clone, "b", str.rpartition)):
        head, key, rest = split(world.file(name).read_text(), '\n    "' if tag == "b" else '\n    "title')
        world.file(name).write_text(f'{head}\n    "tags": ["{tag}"],{key}{rest}')
        world.ok("ledger:record")
        world.commit()
    repo.pull(clone)
    text = repo.file(name).read_text()
    assert text.count('"tags"') == 2
    if typed:
        repo.file(name).write_text(text.replace('["b"]', '["c"]'))
        assert "appears twice" in repo.run("ledger:rebuild").out
        assert '["c"]' in repo.file(name).read_text()
    else:
        repo.ok("ledger:rebuild")
        assert (sorted(repo.plan(name)["tags"]), repo.states()) == (["a", "b"], [])


def test_markers_are_named_even_below_a_key_that_git_kept_twice(repo, name):
    repo.file(name).write_text('{"a": {"b": 1, "b": 1},\n<<<<<<< HEAD\n=======\n>>>>>>> other\n}')
    assert "line 2, column 1: it holds git conflict markers" in repo.refused("scope:promote", name)["message"]


@pytest.mark.parametrize("side", [0, 1])
def test_differing_edits_conflict_and_either_can_be_kept(repo, name, side):
    clone = repo.clone("clone")
    for world, fields in ((repo, {"title": "Ours", "tags": ["a"]}), (clone, {"title": "Theirs", "id": "b"})):
        world.edit(name, **fields)
        world.ok("ledger:record")
    merge_both_ways(repo, clone)
    repo.edit(name, later=True)
    sides = repo.json("ledger:conflicts")[0]["sides"]
    repo.ok("ledger:resolve", name, "--keep", sides[side]["id"])
    plan = repo.plan(name)
    assert (plan["title"], plan["tags"], plan["id"], plan["later"]) == (sides[side]["title"], ["a"], "b", True)
    clone.ok("ledger:resolve", name, "--keep", sides[1 - side]["id"])
    merge_both_ways(repo, clone)
    assert "resolution" in repo.json("ledger:conflicts")[0]["fields"]


@pytest.mark.parametrize(("actor", "fields"), [("ann", []), ("bob", [["holder"]])])
def test_equal_transitions_collapse_unless_the_owners_differ(repo, name, clock, actor, fields):
    clone = repo.clone("clone")
    repo.ok("scope:activate", name, "--actor=ann")
    clock.advance(minutes=1)
    clone.ok("scope:activate", name, "--actor", actor)
    merge_both_ways(repo, clone)
    assert [each["fields"] for each in repo.json("ledger:conflicts")] == fields
    assert repo.json("lifecycle:stats")["flow"]["activated"] == 1


def test_two_scopes_under_one_name(repo, clock):
    clone = repo.clone("clone")
    [name] = {repo.create("Same", "Ours"), clone.create("Same", "Theirs")}
    merge_both_ways(repo, clone)
    [conflict] = repo.json("ledger:conflicts")
    [renamed] = repo.json("ledger:resolve", name, "--keep", conflict["sides"][1]["id"])["renamed"]
    assert sorted(repo.plan(each)["items"][0]["title"] for each in (name, renamed)) == ["Ours", "Theirs"]
    repo.ok("scope:promote", "--batch")


def test_two_clones_adopt_one_tree(empty):
    empty.git("init")
    name = empty.add("a")
    empty.commit()
    clone = empty.clone("clone")
    for world in (empty, clone):
        world.ok("init")
        world.commit()
    empty.pull(clone)
    assert (empty.types(name), empty.states()) == (["scope.adopted"], [])


def test_a_clone_with_autocrlf(repo, name):
    repo.put(
        repo.file(name), repo.file(name).read_text().replace('"Work"', '"é e\u0301 😀", "n": [1.10, 1' + "0" * 30 + "]")
    )
    repo.ok("ledger:record")
    repo.commit()
    clone = repo.clone("clone", "-c", "core.autocrlf=true")
    assert b"\r\n" in clone.file(name).read_bytes()
    assert (clone.ok("ledger:verify").err, clone.states()) == ("", [])
    clone.ok("scope:activate", name)
    assert "1.10" in clone.file(name).read_text()


def test_a_bare_repository_with_several_projects(empty, tmp_path):
    empty.git("init")
    for project in "ab":
        World(empty.root / project).ok("init", "--project-root=.")
        World(empty.root / project).create(project)
    empty.commit()
    bare = empty.clone("bare", "--bare")
    one, two = bare.worktree("one"), bare.worktree("two")
    worlds = [World(tree.root / project) for project in "ab" for tree in (one, two)]
    assert [[each["title"] for each in world.json("scope:list")] for world in worlds] == [["a"], ["a"], ["b"], ["b"]]
    assert worlds[0].database == worlds[1].database != worlds[2].database == worlds[3].database


def test_a_teammate_without_xledger_is_an_outside_edit(repo, name):
    clone = repo.clone("clone")
    clone.edit(name, updated="2026-07-02T00:00:00Z", tags=["theirs"])
    clone.commit()
    repo.ok("scope:activate", name)
    repo.commit()
    repo.pull(clone, check=False)
    assert "ledger:rebuild" in repo.refused("scope:block", name)["fix"]
    repo.ok("ledger:rebuild")
    assert (repo.plan(name)["status"], repo.plan(name)["tags"], repo.states()) == ("running", ["theirs"], [])


def test_a_branchs_policy_stays_on_it(repo, name):
    other = repo.worktree("other")
    other.ok("policy:set", "wipCap", "0")
    other.ok("project:render")
    repo.ok("policy:set", "sessionRitualStalenessHours", "2")
    repo.create("Another", then=["promote"])
    repo.ok("project:render")
    assert [world.json("policy:show", "--field=wipCap")["current"] for world in (repo, other)] == [20, 0]
    assert repo.json("ledger:conflicts") == []


def test_lost_event_files_come_back(repo, name):
    repo.ok("scope:activate", name)
    before = repo.tree()
    repo.git("clean", "-fd", ".xledger")
    assert repo.states() == [("ahead", name)]
    assert repo.json("ledger:record")["events"] == 0
    assert repo.tree() == before
    for top in (".xledger", "xbrief"):
        shutil.rmtree(repo.root / top)
    repo.ok("ledger:rebuild")
    assert repo.tree() == before


def test_policy_turns_event_files_off_and_on(repo, name):
    repo.ok("policy:set", "eventFiles", "false")
    files = repo.event_files()
    repo.ok("scope:activate", name)
    assert (repo.event_files(), repo.states()) == (files, [])
    repo.ok("policy:set", "eventFiles", "true")
    repo.commit()
    assert repo.clone("clone").types(name) == repo.types(name)


def test_a_project_that_comes_into_git_publishes_its_history(world):
    name = world.create("Early", then=["promote"])
    world.git("init")
    world.create("Late")
    world.commit()
    assert world.clone("clone").types(name) == world.types(name)


def test_a_fresh_clone_reads_where_git_cannot_be_written(repo, name, monkeypatch):
    fresh, stale = repo.clone("fresh"), repo.clone("stale")
    stale.ok("status")
    repo.ok("scope:activate", name)
    repo.commit()
    for world in (fresh, stale):
        world.pull(repo)
    monkeypatch.setattr("xledger.ledger.store.database.writable", lambda path: False)
    for world in (fresh, stale):
        assert world.status_of(name) == "running"
        assert world.refused("scope:block", name, exit_code=2)["code"] == "store-read-only"


def test_completed_tracked_after_a_squash(repo, name):
    clone = repo.clone("clone")
    clone.git("checkout", "-b", "work")
    clone.edit(name, references=[{"uri": "https://example.invalid/o/r/issues/7", "type": "x-xbrief/github-issue"}])
    clone.ok("scope:activate", name)
    assert clone.refused("verify:completed-tracked", "--issue=7")["unlanded"] == {name: "it has not ended"}
    finish(clone, name)
    clone.commit()
    assert list(clone.refused("verify:completed-tracked")["unlanded"]) == [name]
    clone.ok("verify:completed-tracked", "--tip=HEAD")
    repo.git("pull", "--squash", clone.root, "work")
    repo.git("reset", "--", ".xledger")
    repo.git("commit", "-m", "Without its events")
    clone.git("fetch")
    assert "event file" in clone.refused("verify:completed-tracked", name)["message"]
    repo.commit()
    clone.git("fetch")
    assert clone.json("verify:completed-tracked", "--issue=7", "--skip-gh")["landed"] == [name]
    assert repo.json("verify:completed-tracked") == {"ok": True, "tip": "main", "landed": [name]}  # it has no remote
    clone.git("update-ref", "-d", "refs/remotes/origin/main")
    assert clone.refused("verify:completed-tracked", exit_code=2)["code"] == "no-such-ref"


def faults(world):
    result = world.run("verify:completed-write-guard", "--json")
    found = [check["message"] for check in result.json["checks"] if check["level"] == "error"]
    assert result.code == bool(found)
    return found


@pytest.mark.parametrize("recorded", [False, True])
def test_the_write_guard_and_a_completion_by_hand(repo, name, recorded):
    repo.ok("scope:activate", name)
    repo.commit()
    clone = repo.clone("clone")
    clone.edit(name, status="completed", metadata={"lifecycleWrite": {"action": "complete"}})
    clone.move(name, "completed")
    if recorded:
        clone.ok("ledger:record")
        clone.commit()
    # Until it is recorded, a stamped brief could also be an honest ending whose event file was not committed.
    doubt = "" if recorded else ", or the change lacks the event file of its ending"
    assert faults(clone) == [f"it reached completed/ past the gate{doubt}"]
    finish(clone, name)
    assert faults(clone) == []


def test_the_write_guard_and_other_ways_round(repo, name):
    repo.ok("scope:activate", name)
    repo.commit()
    deleted, altered, *_ = repo.event_files()
    deleted.unlink()
    altered.write_bytes(altered.read_bytes().replace(b"operator", b"somebody"))
    repo.file(name).unlink()
    repo.put("xbrief/completed/2026-01-01-new.xbrief.json", brief(status="completed"))
    assert sorted(faults(repo)) == [
        "it reached completed/ past the gate",
        "this active brief was deleted",
        "this event file was altered",
        "this event file was deleted",
    ]


def test_the_write_guard_passes_an_adoption(empty):
    empty.git("init")
    empty.commit()
    empty.add("old", "completed", items=["open"])
    empty.ok("init")
    assert faults(empty) == []


@pytest.mark.parametrize("rule", ["xbrief/", "active", "2025-*.xbrief.json", "2026-0[67]-*", "*.json", ".xledger/"])
def test_lifecycle_visible(repo, rule):
    repo.put(".git/info/exclude", "*.jsonl\n*.pyc\n")
    repo.ok("verify:lifecycle-visible", "--enforce")
    repo.put(".git/info/exclude", f"*.pyc\n{rule}\n")
    assert "line 2 of .git/info/exclude" in repo.ok("verify:lifecycle-visible").out
    assert repo.run("verify:lifecycle-visible", "--enforce").code == 1
    assert rule in repo.ok("session:start").err


def test_lifecycle_visible_sees_the_index(repo, name):
    repo.git("update-index", "--skip-worktree", repo.file(name))
    assert "skip-worktree" in json.dumps(repo.json("verify:lifecycle-visible"))


@pytest.mark.parametrize("title", ["Second", "Later", "Newer", "Changed"])  # the tie falls by hash
def test_adoptions_at_different_commits_keep_the_later_text(empty, title):
    empty.git("init")
    name = empty.add("a")
    empty.commit()
    clone = empty.clone("clone")
    clone.edit(name, title=title)
    for world in (empty, clone):
        world.commit()
        world.ok("init")
        world.commit()
    clone.pull(empty)
    clone.ok("ledger:rebuild")
    assert (clone.plan(name)["title"], clone.json("scope:show", name)["title"]) == (title, title)


def test_edits_that_git_has_in_a_row_are_no_conflict(repo, name):
    repo.edit(name, title="Second")
    repo.ok("ledger:record")
    repo.git("commit", "-am", "Without its event file")
    clone = repo.clone("clone")
    clone.edit(name, title="Third")
    clone.ok("ledger:record")
    for world in (repo, clone):
        world.commit()
    repo.pull(clone)
    repo.ok("scope:activate", name)
    assert repo.plan(name)["title"] == "Third"


def test_a_block_survives_an_activation_that_arrives_late(repo, name):
    repo.ok("scope:activate", name)
    repo.git("add", "xbrief")
    repo.git("commit", "-m", "Without its event file")
    clone = repo.clone("clone")
    clone.ok("scope:block", name)
    merge_both_ways(repo, clone)
    assert repo.status_of(name) == "blocked"


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_a_teammates_cancellation_by_hand_conflicts_with_a_completion(repo, name, how):
    repo.ok("scope:activate", name)
    repo.commit()
    clone = repo.clone("clone")
    clone.edit(name, status="cancelled", note="Theirs")
    clone.move(name, "cancelled")
    clone.commit()
    finish(repo, name)
    repo.commit()
    repo.git("fetch", clone.root)
    repo.git(how, "FETCH_HEAD", check=False)
    repo.ok("ledger:rebuild")
    [conflict] = repo.json("ledger:conflicts")
    assert sorted(side["values"]["plan.status"] for side in conflict["sides"]) == ["cancelled", "completed"]
    assert repo.plan(name)["note"] == "Theirs"


def test_people_with_no_names_are_told_apart_by_their_worktrees(repo, name):
    clone = repo.clone("clone")
    for world in (repo, clone):
        world.ok("scope:activate", name)
    merge_both_ways(repo, clone)
    assert repo.json("ledger:conflicts")[0]["fields"] == ["holder"]


def test_keeping_a_completion_opens_the_cancelled_sides_criterion(repo, name):
    repo.ok("scope:activate", name)
    repo.commit()
    clone = repo.clone("clone")
    finish(repo, name)
    add_criterion(clone, name, "Theirs")
    clone.ok("scope:cancel", name)
    merge_both_ways(repo, clone)
    [kept] = [side["id"] for side in repo.json("ledger:conflicts")[0]["sides"] if side["status"] == "completed"]
    repo.ok("ledger:resolve", name, "--keep", kept)
    assert [item["status"] for item in repo.plan(name)["items"]] == ["completed", "pending"]
    assert repo.refused("scope:complete", name)["code"] == "evidence-missing"


def test_two_changes_of_policy_merge(repo):
    clone = repo.clone("clone")
    repo.ok("policy:set", "wipCap", "3")
    clone.ok("policy:set", "requireHumanMerge", "true")
    merge_both_ways(repo, clone)
    assert len((repo.root / "meta/policy-changes.log").read_text().splitlines()) == 3
    assert repo.plan("PROJECT-DEFINITION")["x-directive/policy"] == {"wipCap": 3, "requireHumanMerge": True}


def test_the_write_guard_with_no_event_files(repo, name):
    repo.ok("policy:set", "eventFiles", "false")
    repo.ok("scope:activate", name)
    repo.commit()
    finish(repo, name)
    repo.commit()
    repo.clone("clone").ok("verify:completed-write-guard", "--base-ref=HEAD~")


def test_a_page_that_came_with_git_is_replaced_quietly(repo, name):
    repo.ok("roadmap:render")
    repo.commit()
    clone = repo.clone("clone")
    clone.ok("scope:activate", name)
    assert clone.ok("roadmap:render").err == ""
    clone.put("ROADMAP.md", (clone.root / "ROADMAP.md").read_text() + "Mine\n")
    assert "It is kept" in clone.ok("roadmap:render").err


def test_the_head_is_read_from_its_files_as_git_has_it(empty):
    from xledger.commands.adapters import git
    from xledger.commands.adapters.locate import checkout_at

    empty.git("init")
    checkout = checkout_at(str(empty.root))
    assert git.head(checkout) == git.NO_HEAD
    commit = empty.commit()
    for args in (["status"], ["pack-refs", "--all"], ["switch", "--detach"]):
        empty.git(*args)
        assert git.head(checkout) == commit


def test_no_verb_writes_gits_index(repo):
    """Its lock would fail the user's own `git add`, and a kill or a full disk would leave that lock behind."""
    name = repo.create("Work", "It works", then=["promote", "activate"])
    repo.put("code.py", "pass\n")
    repo.commit()
    os.utime(repo.root / "code.py", (1, 1))
    index = (repo.root / ".git/index").read_bytes()
    repo.review(name)
    repo.ok("verify:completed-write-guard")
    assert (repo.root / ".git/index").read_bytes() == index
