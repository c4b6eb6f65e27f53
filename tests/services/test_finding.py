"""Naming a scope, listing and searching, and the times that users type and read."""

import os
import re
import time

import pytest

from tests.support.scenarios.stage import from_issue
from tests.support.world import at_a_terminal, needs_data, posix_only


def titles(world, *flags):
    return [each["title"] for each in world.json("scope:list", *flags)]


@pytest.mark.parametrize("typed", ["412", "#412", "141", "ate-limit", "rate-lim", "01", "2026", "2026-01"])
def test_a_write_never_matches_inside_a_word_a_number_or_the_date(world, typed):
    world.add("1412-rate-limit", **from_issue(1412))
    assert world.refused("scope:cancel", typed)["code"] == "scope-not-found"
    world.ok("ledger:record")
    assert world.refused("scope:cancel", typed)["code"] == "scope-not-found"


@pytest.mark.parametrize("typed", ["1412", "#1412", "rate-limit", "Rate limit", "Rate-Limit", "2026-01-01-rate"])
def test_a_scope_is_named_by_its_issue_or_by_whole_words(world, typed):
    name = world.add("rate-limit", **from_issue(1412))
    world.add("accurate-limits")
    world.ok("ledger:record")
    assert world.json("scope:cancel", typed)["name"] == name


def test_a_number_that_could_mean_two_scopes_is_refused_and_a_read_takes_a_part_of_a_word(world):
    world.add("logins", **from_issue(412))
    name = world.add("wait-412-ms")
    world.ok("ledger:record")
    assert world.refused("scope:cancel", "412", exit_code=2)["code"] == "scope-ambiguous"
    assert world.json("scope:show", "wai")["name"] == name


def test_a_write_never_takes_words_for_another_scopes(world):
    names = {
        title: world.create(title)
        for title in ("Upgrade to 2.1", "C++ bindings", "Export", "Export to CSV", "Fix login")
    }
    for typed in ("upgrade 1.2", "C# bindings"):
        assert world.refused("scope:cancel", typed)["code"] == "scope-not-found"
    for typed, title in {"Export": "Export", "export csv": "Export to CSV", "C++ bindings": "C++ bindings"}.items():
        assert world.json("scope:promote", typed)["name"] == names[title]
    world.ok("scope:edit", names["Export"], "--title=Fix login")
    world.ok("scope:edit", names["Fix login"], "--title=Audit trail")
    assert world.refused("scope:cancel", "Fix login", exit_code=2)["code"] == "scope-ambiguous"


def test_a_short_id_is_the_same_in_every_clone_and_after_a_rename(repo):
    made = repo.json("scope:create", "--title=A")
    assert re.fullmatch("[a-z][0-9][a-z0-9]{4}", made["short_id"])
    repo.ok("scope:rename", made["short_id"], "better")
    repo.commit()
    assert repo.clone("clone").json("scope:promote", made["short_id"].upper())["name"].endswith("better")


def test_the_queue_goes_by_priority_then_rank_then_numbers_in_names(world):
    for slug in ("step-10", "step-2"):
        world.add(slug, "pending")
    world.add("low", "pending", priority="low", metadata={"rank": 1})
    world.add("ranked", "pending", metadata={"rank": 9})
    world.add("urgent", "pending", priority="High")
    world.ok("ledger:record")
    expected = ["urgent", "ranked", "step-2", "step-10", "low"]
    assert titles(world) == [world.json("next", "--claim")["scope"][11:] for _ in expected] == expected
    assert titles(world, "--status=active") == expected


def test_search_takes_words_in_any_order_and_any_script_at_any_time(repo, clock):
    name = repo.create("Windows: sign the release", "No SmartScreen warning")
    repo.create("支払い画面を直す")
    repo.create("Release notes")
    for text, count in {
        "release windows": 1,
        "RELEASE": 2,
        "smarts no": 1,
        "画面": 1,
        "支払い 直す": 1,
        '" OR * (': 0,
    }.items():
        assert len(titles(repo, f"--text={text}")) == count, text
    repo.commit()
    clock.advance(days=1)
    repo.worktree("other").ok("scope:edit", name, "--title=Notarise it", "--remove-item=1")
    for flags in ([], ["--here"], ["--as-of=2026-07-02"]):
        found = [len(titles(repo, f"--text={each}", *flags)) for each in ("smartscreen", "notarise")]
        assert found == ([1, 0] if flags else [0, 1]), flags
    assert repo.refused("scope:list", "--text", " ".join(map(str, range(1200))), exit_code=2)["code"] == "bad-usage"
    repo.sql("DROP TABLE search")
    repo.ok("ledger:rebuild")
    assert titles(repo, "--text=notarise") == ["Notarise it"]


def test_the_list_says_who_has_what_and_why_it_waits(repo, clock):
    held, waits = (repo.create(title, then=["promote"]) for title in ("Held", "Waits"))
    repo.ok("scope:depend", waits, held)
    repo.ok("scope:create", "--title=Assigned", "--assignee=@test", "--due=2026-07-20", "--tag=ui")
    repo.commit()
    clock.advance(days=38)
    agent = repo.worktree("agent")
    agent.ok("scope:activate", held, "--actor=ann")
    clock.advance(days=3)
    agent.ok("scope:block", held, "--reason=No key")
    clock.advance(days=2)
    rows = [re.split(" {2,}", line)[1:] for line in repo.ok("scope:list", "--blocked").out.splitlines()]
    assert rows == [
        ["pending", "43d", waits, "Waits", f"waits for {held} (blocked)"],
        ["blocked", "2d", held, "Held", "ann", "on branch agent", "No key"],
    ]
    assert (titles(repo, "--ready"), titles(repo, "--since=4d"), titles(repo, "--mine")) == (
        ["Assigned"],
        ["Held"],
        ["Assigned"],
    )
    assert (titles(repo, "--mine", "--session-id=ann"), titles(repo, "--sort=updated", "--limit=1")) == (
        ["Held"],
        ["Held"],
    )
    assert (titles(repo, "--sort=name"), titles(repo, "--sort=due")[0]) == (["Assigned", "Held", "Waits"], "Assigned")
    assert (repo.json("next", "--tag=UI")["scope"][11:], repo.json("next", "--tag=api")["action"]) == (
        "assigned",
        "idle",
    )


def test_next_claims_only_what_has_the_tag(world):
    world.create("A", then=["promote"])
    world.ok("scope:edit", name := world.create("B", then=["promote"]), "--tag=ui")
    assert [world.json("next", "--claim", "--tag=ui")["scope"] for _ in "12"] == [name, None]


def test_a_git_ref_is_a_time_even_within_one_second(repo, clock, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", clock.now.isoformat())
    clock.advance(milliseconds=100)
    repo.create("Before")
    repo.git("tag", "-a", "v1", "-m", "v1", repo.commit())
    clock.advance(milliseconds=100)
    name = repo.create("After", then=["promote"])
    assert (titles(repo, "--as-of=v1"), titles(repo, "--since=HEAD")) == (["Before"], ["After"])
    assert [each["name"] for each in repo.json("ledger:diff", "v1")] == [name]
    assert {each["stream"] for each in repo.json("ledger:log", "--since=v1", "--type=scope.*")} == {name}
    assert repo.json("lifecycle:stats", "--since=v1")["flow"]["promoted"] == 1
    assert repo.json("value:show", "--window=v1")["windowMs"] < 1000
    repo.git("tag", "003398d", "v1")  # as a commit's short id can be
    assert titles(repo, "--as-of=003398d") == ["Before"]
    for typed in ("v2", "--all", "HEAD:xbrief"):
        assert repo.refused("board", f"--as-of={typed}", exit_code=2)["code"] == "bad-usage"


@pytest.fixture
def in_california():
    before, os.environ["TZ"] = os.environ.get("TZ"), "PDT+7"
    time.tzset()
    yield
    os.environ.pop("TZ")
    os.environ.update({"TZ": before} if before else {})
    time.tzset()


@posix_only
def test_people_type_and_read_their_own_time_and_the_ledger_keeps_utc(world, clock, person, in_california):
    clock.advance(hours=14)  # the evening of July 1 there
    name = world.json("scope:create", "--title=A", "--due=today")["name"]
    assert (name, world.plan(name)["metadata"]["dueDate"]) == ("2026-07-01-a", "2026-07-02T06:59:59Z")
    assert "due: 2026-07-01\n" in world.ok("scope:show", name).out
    for words in (["scope:show", name], ["scope:history", name], ["ledger:log"]):
        assert "2026-07-01T19:00:00-07:00" in world.ok(*words).out
    assert [titles(world, f"--as-of=2026-07-01T{each}") for each in ("18:59", "19:01")] == [[], ["A"]]
    assert (titles(world, "--as-of=today"), titles(world, "--since=yesterday")) == ([], ["A"])
    granted = world.json("authz:grant", "--operations=push", "--expires=2026-07-01T20:00")
    assert granted["semantics"]["expiresAt"] == "2026-07-02T03:00:00Z"
    assert "until 2026-07-01T20:00:00-07:00" in world.ok("authz:show").out
    world.ok("scope:edit", name, "--due=Friday")
    assert "due: 2026-07-03\n" in world.ok("scope:show", name).out
    assert world.json("scope:history", name)["events"][0]["at"].startswith("2026-07-02T02:00")


@needs_data
@posix_only
def test_the_board_of_the_real_project_fits_a_terminal_and_gives_ids(real):
    real.ok("init")
    real.create("支払い画面" * 20)
    drawn = at_a_terminal(real, "board", typed="", env={"COLUMNS": "150", "LINES": "50", "PYTHONIOENCODING": "utf-8"})
    lines = drawn.out.strip().splitlines()
    assert (len(lines) < 50, max(len(re.sub("[支払い画面]", "..", each)) for each in lines) <= 150) == (True, True)
    assert all(each["short_id"] in drawn.out for each in real.json("scope:list", "--status=active"))


def test_a_history_gives_the_meaning_of_an_undo_the_delivery_and_a_bypass(world):
    name = world.create("A", "One", then=["promote", "undo", "promote", "activate"])
    world.move(name, "completed")
    world.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")
    world.ok("scope:complete", name, "--pr=9")
    told = world.ok("scope:history", name).out
    for words in (
        "undoes scope.promoted",
        "pending -> proposed",
        "running -> completed, by hand  [gate-bypassed",
        "pr 9",
    ):
        assert words in told
