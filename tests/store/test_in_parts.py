"""Work that is done a part at a time, or left for later, ends as if it had been done at once."""

import shutil

import pytest

from tests.support.crashing import assert_whole
from tests.support.world import World
from xledger.commands.services.store import init
from xledger.commands.work import outbox
from xledger.commands.work.replication import checkout_events
from xledger.ledger.errors import Refusal
from xledger.projections import search


@pytest.fixture
def briefs(empty):
    empty.git("init")
    for number in range(9):
        empty.add(f"work-{number}", "completed" if number % 2 else "pending", items=[f"Case {number}"])
    shutil.copy(empty.file("2026-01-01-work-2"), empty.put("xbrief/active/2026-01-01-work-2.xbrief.json", ""))
    empty.put("xbrief/pending/2026-01-01-broken.xbrief.json", "{")
    return empty


@pytest.fixture
def in_small_parts(monkeypatch):
    def shrink():
        monkeypatch.setattr(init, "_AT_A_TIME", 2)
        monkeypatch.setattr(outbox, "_FLUSHED_SINGLY", 2)
        monkeypatch.setattr("os.sync", lambda: None, raising=False)

    return shrink


def test_an_adoption_in_parts_gives_the_same_files_and_the_same_answer(briefs, in_small_parts):
    other = World(shutil.copytree(briefs.root, briefs.root.with_name("other")))
    at_once = other.json("init")
    in_small_parts()
    in_parts = briefs.json("init")
    for answer in (at_once, in_parts):
        answer["warnings"].sort(key=str)
        del answer["project_root"], answer["database"]
    assert (in_parts, briefs.tree(), briefs.states()) == (at_once, other.tree(), other.states())
    briefs.ok("ledger:verify")


def test_an_adoption_in_parts_is_all_or_nothing(briefs, in_small_parts, monkeypatch):
    def refuse(work):
        assert work.has_staged
        raise Refusal("late", "It fails at the last step.", "None.")

    in_small_parts()
    monkeypatch.setattr(init.deft_files, "adopt", refuse)
    assert briefs.refused("init")["code"] == "late"
    assert (briefs.event_count(), briefs.sql("SELECT * FROM due_writes")) == (0, [])


@pytest.mark.parametrize("left", [b"", b"{", b"{\0\0\0"])
def test_a_new_file_that_a_power_cut_left_unfinished_is_written_again(repo, monkeypatch, left):
    with monkeypatch.context() as patch:
        patch.setattr(outbox, "perform", lambda project, writes: [repo.put(each.path, left) for each in writes])
        repo.create("Work")
    assert_whole(repo)


def test_a_clone_takes_in_its_event_files_a_few_at_a_time(repo, monkeypatch):
    for number in range(4):
        repo.create(f"Work {number}", "It works", then=["promote", "activate", "block"])
    repo.commit()
    monkeypatch.setattr(checkout_events, "_BYTES_AT_A_TIME", 5000)
    clone = repo.clone("clone")
    assert clone.ok("status").err == ""
    carried = "SELECT id FROM events JOIN event_files USING (position) ORDER BY id"
    assert clone.sql(carried) == repo.sql(carried)
    assert_whole(clone)


def test_scopes_are_found_before_and_after_the_first_search_has_indexed_them(briefs, monkeypatch):
    def found(words):
        return [each["name"] for each in briefs.json("scope:list", "--text", words)]

    def waiting():
        return briefs.sql("SELECT count(*) FROM search_numbers WHERE number < 0")[0][0]

    monkeypatch.setattr(search, "_FEW", 2)
    briefs.ok("init")
    briefs.ok("scope:edit", "work-4", "--title=Renamed")
    assert waiting() == 9
    for _ in "before", "after":
        assert (found("case work-3"), waiting()) == (["2026-01-01-work-3"], 0)
    briefs.ok("scope:edit", "work-4", "--title=Changed")
    assert (found("renamed"), found("changed")) == ([], ["2026-01-01-work-4"])
