"""`check` and `ledger:audit --since` look only at what has changed, and find all that a full look would."""

import os
import time

import pytest

from tests.support.world import brief, posix_only
from xledger.commands.adapters import git_delivery
from xledger.commands.adapters.caller import caller_at
from xledger.commands.services import changed_files
from xledger.commands.services.check import project
from xledger.commands.work import scan
from xledger.commands.work.tracked import compare


@pytest.fixture
def checked(repo):
    """A branch of a project that `check` has found sound."""
    repo.child(repo.create("Parent"), "Child")
    repo.create("Other", "It works", then=["promote", "activate"])
    repo.commit()
    repo.git("switch", "-c", "work")
    assert errors(repo) == []
    return repo


def errors(world):
    found = world.run("check", "--base-ref=main", "--json").json["checks"]
    return sorted((each["name"], each["message"]) for each in found if each["level"] == "error")


def name_of(world, word):
    return world.json("scope:show", word)["name"]


def alter_an_event_file(world):
    world.event_files()[0].write_bytes(world.event_files()[0].read_bytes().replace(b'"version":', b'"version": '))


def lose_an_ancestor(world):
    next(each for each in world.event_files() if b"scope.promoted" in each.read_bytes()).unlink()


def break_the_schema(world):
    world.edit(name_of(world, "other"), title="")
    world.ok("ledger:record")


def drop_the_way_back(world):
    world.edit(name_of(world, "parent"), references=[])
    world.ok("ledger:record")


def ignore_a_new_brief(world):
    world.put(".git/info/exclude", "*hidden*\n")
    world.add("hidden", "completed")


def bring_an_ending_without_its_brief(world):
    world.ok("scope:cancel", "other")
    world.git("stash", "--include-untracked")
    assert errors(world) == []
    world.git("stash", "pop")
    world.git("clean", "-fd", "xbrief")
    world.git("checkout", "xbrief")


def move_a_linked_document(world):
    world.put("xbrief/specification.xbrief.json", brief("Specification"))
    world.edit(name_of(world, "other"), planRef="./specification.xbrief.json")
    world.ok("ledger:record")
    world.commit()
    world.git("branch", "-f", "main")
    assert errors(world) == []
    world.ok("scope:block", "other")
    world.commit()
    world.git("branch", "-f", "main")
    assert errors(world) == []
    world.git("mv", "xbrief/specification.xbrief.json", "xbrief/specification.vbrief.json")
    world.ok("ledger:record")


def hide_an_edit_from_git(world):
    path = world.file(name_of(world, "other"))
    world.git("update-index", "--assume-unchanged", path)
    path.write_text("{")


def alter_a_new_row(world):
    world.create("New")
    world.sql("UPDATE scopes SET title = 'Forged' WHERE title = 'New'")


FAULTS = [
    *(alter_an_event_file, lose_an_ancestor, break_the_schema, drop_the_way_back, ignore_a_new_brief, alter_a_new_row),
    *(bring_an_ending_without_its_brief, move_a_linked_document, hide_an_edit_from_git),
    lambda world: world.edit(name_of(world, "other"), title="Not recorded"),
    lambda world: world.file(name_of(world, "child")).unlink(),
    lambda world: (
        world.put("xbrief/pending/.gitkeep", "") and world.put("xbrief/pending/2026-01-01-x.xbrief.json", "{")
    ),
    lambda world: world.put(f"xbrief/pending/{name_of(world, 'other')}.xbrief.json", brief("Twin", "pending")),
]


@pytest.mark.parametrize("has_landed", [False, True])
@pytest.mark.parametrize("fault", FAULTS)
def test_check_finds_what_it_would_with_nothing_known(checked, fault, has_landed):
    fault(checked)
    if has_landed:  # so that it is no part of the change, and only the look at the whole project can find it
        checked.commit()
        checked.git("branch", "-f", "main")
    found = errors(checked)
    assert found == errors(checked) != []
    checked.sql("DELETE FROM memos WHERE key = 'sound'")
    assert errors(checked) == found


def test_check_reads_everything_only_once_for_all_worktrees(checked, monkeypatch):
    for whole in ("verify", "validate"):
        monkeypatch.setattr(project, whole, None)
    monkeypatch.setattr(scan, "full_scan", None)
    other = checked.worktree("other")
    other.create("More")
    assert errors(other) == []


def test_each_check_has_git_compare_the_event_files_once(checked, monkeypatch):
    asked, changes_since = [], git_delivery.changes_since
    monkeypatch.setattr(git_delivery, "changes_since", lambda *args: asked.append(args[2]) or changes_since(*args))
    assert errors(checked) == errors(checked) == []
    assert sum(".xledger" in folders for folders in asked) == 2


def test_git_is_asked_again_once_a_command_has_written_the_checkout(checked):
    checkout = caller_at(str(checked.root), print).checkout
    with changed_files.asking_once():
        assert changed_files.untracked(checkout, ["xbrief"], with_ignored=False) == []
        name = checked.create("More")
        found = changed_files.untracked(checkout, ["xbrief"], with_ignored=False)
    assert found == [f"xbrief/proposed/{name}.xbrief.json"]


def test_a_file_that_was_sound_only_while_it_was_changed_is_checked_again(repo):
    path = repo.file(repo.create("Work"))
    sound = path.read_bytes()
    path.write_bytes(b"{")
    repo.commit()
    path.write_bytes(sound)
    assert errors(repo) == []
    repo.git("checkout", ".")
    assert "files" in dict(errors(repo))


@posix_only
def test_check_looks_behind_a_link_each_time(repo):
    name = repo.create("Work")
    (repo.root / "xbrief").rename(repo.root / "plans")
    (repo.root / "xbrief").symlink_to("plans")
    repo.commit()
    assert "files" not in dict(errors(repo))
    repo.put(f"plans/proposed/{name}.xbrief.json", "{")
    assert "files" in dict(errors(repo))


@posix_only
def test_the_audit_of_a_window_finds_a_backdated_edit_and_reads_no_other_brief(repo, clock, monkeypatch):
    old, new = (repo.create(title, "It works", then=["promote", "activate"]) for title in ("Old", "New"))
    repo.edit(old, lambda plan: plan["items"][0].update(status="completed"))
    repo.ok("ledger:record")
    clock.advance(days=9)
    monkeypatch.setattr(scan, "_CLOCK_SLACK_NS", 0)
    time.sleep(0.02)
    assert repo.json("ledger:audit", "--since=7d")["findings"] == []

    time.sleep(0.02)  # files' times come from a coarser clock
    repo.edit(new, lambda plan: plan["items"][0].update(status="completed"))
    os.utime(repo.file(new), (0, 0))
    read, has_fingerprint = [], compare._has_fingerprint
    monkeypatch.setattr(compare, "_has_fingerprint", lambda *args: read.append(args[1]) or has_fingerprint(*args))
    found = repo.json("ledger:audit", "--since=7d")["findings"]
    assert [(each["stream"], each["kind"]) for each in found] == [(new, "ticked-by-hand")]
    assert [path for path in read if old in path] == []
    assert [each["stream"] for each in repo.json("ledger:audit")["findings"]] == [old, new]


def test_check_reads_everything_where_git_gives_briefs_another_encoding(checked, monkeypatch):
    checked.put(".git/info/attributes", "*.xbrief.json filter=crypt\n")
    asked, verify = [], project.verify
    monkeypatch.setattr(project, "verify", lambda caller: asked.append(caller) or verify(caller))
    assert (errors(checked), errors(checked), len(asked)) == ([], [], 2)


def test_the_audit_of_a_window_does_not_pass_over_an_old_event_file_that_was_altered(checked):
    alter_an_event_file(checked)
    refusal = checked.refused("ledger:audit", "--since=2999-01-01", "--fail-on=any")
    assert refusal["code"] == "event-file-refused"
