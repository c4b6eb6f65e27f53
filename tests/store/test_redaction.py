"""A secret that was pasted into a brief leaves the database, the event files and every replica."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.crashing import crashes
from tests.support.forging import forged, plant
from tests.support.secret import SECRET, correct, leak, traces
from tests.support.world import at_a_terminal, posix_only
from xledger.ledger.store import log
from xledger.ledger.store.stream import Redacted


@pytest.fixture
def leaked(repo, person):
    name, event = leak(repo)
    correct(repo, name)
    repo.commit()
    return name, event


def test_only_a_superseded_payload_is_redacted(repo, person):
    name, event = leak(repo)
    assert repo.refused("ledger:redact", event, "--reason=r")["code"] == "not-superseded"
    correct(repo, name)
    *_, activated, _, edited = (each["id"] for each in repo.json("scope:show", name)["events"])
    assert repo.refused("ledger:redact", edited, "--reason=r")["code"] == "not-superseded"
    assert repo.refused("ledger:redact", activated, "--reason=r")["code"] == "not-redactable"
    with pytest.raises(sqlite3.IntegrityError):
        repo.sql("UPDATE events SET data = NULL WHERE id = ?", event)


@posix_only
def test_it_needs_a_person(repo):
    name, event = leak(repo)
    correct(repo, name)
    assert repo.spawn("ledger:redact", event, "--reason=r", "--confirm").code == 2
    assert "Git's history still holds" in at_a_terminal(repo, "ledger:redact", event, "--reason=r", "--confirm").out


def test_the_secret_is_gone_and_nothing_else_changes(repo, leaked, tmp_path):
    name, event = leaked
    repo.ok("ledger:checkpoint", "--out", tmp_path / "checkpoint.json")
    before = repo.json("scope:show", name), repo.json("lifecycle:stats")["flow"]["activated"]
    with idle_reader(repo):
        assert len(repo.json("ledger:redact", event[:8], "--reason=A token")["redacted"]) == 2
        assert traces(repo) == []
    after = repo.json("scope:show", name), repo.json("lifecycle:stats")["flow"]["activated"]
    assert (after[0] | {"events": 0}, after[1]) == (before[0] | {"events": 0}, before[1])
    for args in (
        ["ledger:verify", "--checkpoint", tmp_path / "checkpoint.json"],
        ["ledger:rebuild", "--check"],
        ["doctor"],
    ):
        repo.ok(*args)
    repo.ok("verify:completed-write-guard")
    assert repo.json("ledger:redact", event, "--reason=Again")["redacted"] == []
    assert repo.json("ledger:audit")["counts"]["redaction"] == 2


def idle_reader(world):
    """An idle connection, which keeps the write-ahead log from being removed."""
    db = sqlite3.connect(world.database)
    log.count(db)
    return closing(db)


def test_it_replicates_and_no_union_brings_the_text_back(repo, leaked):
    name, event = leaked
    clone, stale = repo.clone("clone"), repo.clone("stale")
    old = repo.worktree("old")
    for world in (clone, stale):
        world.ok("status")
    stale.ok("ledger:export", "../old.jsonl")
    files = {path: content for path, content in stale.tree().items() if SECRET.encode() in content}
    repo.ok("ledger:redact", event, "--reason=A token")
    repo.commit()
    assert (old.states(), old.dirty()) == ([("behind", name)], [])
    clone.pull(repo)
    fresh = repo.clone("fresh")
    for world in (repo, clone, fresh):
        world.ok("ledger:import", "../old.jsonl")
        assert (world.states(), traces(world), world.json("ledger:verify")["ok"]) == ([], [], True)
    for path, content in files.items():
        repo.put(path, content)
    assert repo.run("verify:completed-write-guard").code == 1
    repo.ok("ledger:rebuild")
    assert (traces(repo), repo.dirty()) == ([], [])


def test_other_events_with_the_secret_are_pointed_out(repo, person):
    name, event = leak(repo)
    repo.edit(name, title="Edited")
    repo.ok("ledger:record")
    repo.put(repo.file(name), repo.file(name).read_text() + "<<<<<<< HEAD\n")
    repo.ok("ledger:rebuild")
    correct(repo, name)
    suspects = repo.json("ledger:redact", event, "--reason=r")["suspects"]
    assert len(suspects) == 2
    assert (repo.json("ledger:redact", *suspects, "--reason=r")["suspects"], traces(repo)) == ([], [])


def test_a_blanked_file_without_its_redaction_is_refused(repo, leaked):
    repo.ok("ledger:redact", leaked[1], "--reason=r")
    repo.git("commit", "-am", "Without the new event file")
    assert "no redaction explains it" in repo.clone("clone").ok("scope:list").err
    repo.git("clean", "-fd")
    assert repo.run("verify:completed-write-guard", "--base-ref=HEAD~").code == 1


@pytest.mark.parametrize("which", ["the current text", "another status"])
def test_a_forged_redaction_destroys_nothing(repo, leaked, which):
    name, first = leaked
    last = repo.json("ledger:log", "--scope", name)[-1]
    remains = {"text": '{"plan": {"title": "[redacted]", "items": []}}\n', "reason": None}
    payload = Redacted(last["id"] if which == "the current text" else first, "r", last["data"] | remains, [])
    plant(repo, forged(payload, name, (last["id"],), last["version"] + 1))
    assert "Left out" in repo.ok("scope:list").err
    assert repo.sql("SELECT count(*) FROM events WHERE data IS NULL") == [(0,)]


@posix_only
def test_a_crash_only_delays_it(repo, leaked):
    name, event = leaked
    other = repo.clone("other")
    other.ok("status")
    repo.ok("ledger:redact", event, "--reason=r")
    repo.commit()
    other.pull(repo)
    for world in crashes(other, "scope:block", name):
        world.ok("scope:list")
        assert traces(world) == []


def test_an_old_branch_does_not_record_the_secret_again(repo, person):
    name, event = leak(repo)
    repo.commit()
    old = repo.worktree("old")
    correct(repo, name)
    repo.ok("ledger:redact", event, "--reason=r")
    assert old.json("ledger:record")["events"] == 0
    old.ok("ledger:rebuild")
    assert (traces(repo), traces(old), old.plan(name)) == ([], [], repo.plan(name))


def test_an_edit_of_a_redacted_text_is_not_recorded(repo, person):
    name, event = leak(repo)
    repo.commit()
    old = repo.worktree("old")
    correct(repo, name)
    repo.ok("ledger:redact", event, "--reason=r")
    old.edit(name, title="Edited")
    for args in (["ledger:record"], ["ledger:rebuild", "--force"], ["scope:block", name]):
        assert old.run(*args).code == 1
    assert (traces(repo), old.plan(name)["title"], repo.json("ledger:conflicts")) == ([], "Edited", [])


def test_clauses_go_with_their_text_however_short_the_secret(repo, person):
    name = repo.create("Work", "Use p@ss", then=["promote"])
    repo.put(repo.file(name), repo.file(name).read_text().replace("p@ss", "it"))
    repo.ok("ledger:record")
    repo.ok("ledger:redact", repo.json("scope:show", name)["events"][0]["id"], "--reason=r")
    assert repo.sql("SELECT type FROM events WHERE instr(data, 'p@ss')") == []


def test_a_brief_that_git_deleted(empty, person):
    empty.git("init")
    name = empty.add("a", title=SECRET)
    empty.commit()
    empty.file(name).unlink()
    empty.commit()
    empty.ok("init", "--from-git")
    empty.ok("ledger:redact", empty.json("ledger:log", "--scope", name)[0]["id"], "--reason=r")
    assert (traces(empty), empty.json("ledger:verify")["ok"]) == ([], True)


def test_history_names_no_fields_for_an_edit_of_a_redacted_text(world, person):
    name = world.create("Work", "It works")
    for text in ("Secret", "Plain"):
        world.ok("scope:edit", name, f"--description={text}")
    world.ok("ledger:redact", world.json("scope:show", name)["events"][1]["id"], "--reason=Leak", "--confirm")
    shown = world.ok("scope:history", name).out
    assert ("a redacted text" in shown, "plan.items" in shown) == (True, False)
