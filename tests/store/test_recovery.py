"""A damaged database, and a disk that fills up."""

import os
import sqlite3
import subprocess

import pytest

from tests.support.world import XLEDGER
from xledger.commands.work import outbox
from xledger.commands.work.project import Project
from xledger.ledger.store import log

DAMAGE = {
    "halved": lambda content: content[: len(content) // 2],
    "emptied": lambda content: b"",
    "overwritten": lambda content: b"not a database" * 99,
    "zeroed": lambda content: content[:4096] + bytes(len(content) - 4096),
}


def damage(world, how):
    content = DAMAGE[how](world.database.read_bytes())
    world.database.write_bytes(content)
    return content


def set_aside(world):
    return [path.read_bytes() for path in world.database.parent.glob("*.damaged-*Z")]


@pytest.mark.parametrize("how", DAMAGE)
def test_the_event_files_bring_a_damaged_database_back(repo, how):
    name = repo.create("Work", then=["promote"])
    repo.commit()
    other = repo.worktree("other")
    theirs = other.create("Theirs")
    history, files, content = repo.json("scope:show", name)["events"], repo.tree(), damage(repo, how)
    for args in (["status"], ["doctor"], ["scope:activate", name]):
        assert "xledger doctor --fix" in repo.refused(*args, exit_code=2)["fix"]
    said = repo.ok("doctor", "--fix").out
    assert all(word in said for word in ("leases", "grants", "tokens", "escalations", "cost", "no event file"))
    assert (set_aside(repo), repo.tree()) == ([content], files)
    assert repo.json("scope:show", name)["events"] == history
    assert other.types(theirs) == ["scope.created"]
    repo.ok("scope:activate", name)
    repo.ok("session:start", "--session-id=ann")
    repo.ok("ledger:verify")


def test_damage_that_sqlite_cannot_see(repo):
    name = repo.create("Unmistakable")
    repo.database.write_bytes(repo.database.read_bytes().replace(b'"Unmistakable', b'"Unmistakabl3'))
    assert "doctor --fix" in repo.run("doctor").out
    repo.ok("doctor", "--fix")
    assert repo.json("scope:show", name)["title"] == "Unmistakable"


def test_without_event_files_nothing_is_touched(world):
    world.create("Work")
    content = damage(world, "halved")
    assert world.refused("doctor", "--fix", exit_code=2)["code"] == "no-event-files"
    assert (world.database.read_bytes(), set_aside(world)) == (content, [])


def test_event_files_that_are_no_use_are_no_recovery(repo):
    for path in repo.event_files():
        path.write_text("Not an event\n")
    damage(repo, "halved")
    result = repo.run("doctor", "--fix")
    assert (result.code, "the ledger is empty" in result.out, len(set_aside(repo))) == (1, True, 1)


def test_a_sound_database_is_left_alone(repo):
    assert repo.json("doctor", "--fix") == repo.json("doctor")
    repo.sql("UPDATE alembic_version SET version_num = '9999'")
    assert repo.refused("doctor", "--fix", exit_code=2)["code"] == "upgrade-needed"
    assert set_aside(repo) == []


def test_a_database_that_was_removed_on_purpose_is_not_damaged(repo):
    name = repo.create("Work")
    repo.database.unlink()
    assert repo.status_of(name) == "proposed"


def full(*args, **options):
    error = sqlite3.OperationalError("database or disk is full")
    error.sqlite_errorname = "SQLITE_FULL"
    raise error


@pytest.mark.parametrize(("place", "step"), [(Project, "mark_undisturbed"), (outbox, "perform"), (log, "append")])
def test_a_full_disk_says_whether_the_act_is_recorded(repo, monkeypatch, place, step):
    name = repo.create("Work")
    repo.ok("status")
    with monkeypatch.context() as patch:
        patch.setattr(place, step, full)
        result = repo.run("scope:cancel", name, "--json")
    is_recorded = repo.status_of(name) == "cancelled"
    assert (result.code, is_recorded, repo.states()) == (2, place is not log, [])
    assert ("is recorded" in result.json["error"]["message"]) == is_recorded


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_output_that_cannot_be_written_does_not_hide_the_act(repo):
    name = repo.create("Work")
    with open("/dev/full", "w") as out:
        argv = [XLEDGER, "scope:promote", name, "--json"]
        done = subprocess.run(argv, cwd=repo.root, stdout=out, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, "is recorded" in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_work_in_another_worktree_still_refuses_a_second_claim_after_a_recovery(repo):
    name = repo.create("Work", then=["promote"])
    repo.commit()
    other = repo.worktree("other")
    other.ok("scope:activate", name, "--actor=ann")
    damage(repo, "overwritten")
    repo.ok("doctor", "--fix")
    assert [(each["status"], each["place"]["branch"]) for each in repo.json("scope:list")] == [("running", "other")]
    assert repo.refused("scope:activate", name, "--actor=bob")["code"] == "work-elsewhere"
    repo.git("worktree", "remove", "--force", other.root)
    repo.git("branch", "-D", "other")
    repo.ok("scope:activate", name, "--actor=bob")


def test_a_review_in_another_worktree_still_counts_after_a_recovery(repo):
    repo.ok("policy:set", "requireReview", "true")
    name = repo.create("Work", then=["promote", "activate"])
    repo.commit()
    repo.worktree("reviewer").review(name)
    damage(repo, "overwritten")
    repo.ok("doctor", "--fix")
    repo.ok("scope:complete", name)
