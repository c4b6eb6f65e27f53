import os
import re

import pytest

from tests.support.world import World, at_a_terminal, posix_only
from xledger.ledger.formats.paths import is_conventional


def test_a_scope_from_creation_to_completion(world, clock, monkeypatch):
    created = world.json("scope:create", "--title", "Rate-limit logins", "--item", "It locks")
    name = "2026-07-01-rate-limit-logins"
    assert {key: created[key] for key in ("name", "path", "folder", "status")} == {
        "name": name,
        "path": f"xbrief/proposed/{name}.xbrief.json",
        "folder": "proposed",
        "status": "proposed",
    }
    promoted = world.ok("scope:promote", "--", created["path"], "--actor", "ann", "--reason", "Agreed")
    assert promoted.out == f"Promoted {name}.xbrief.json: proposed/ -> pending/ (status: pending)\n"
    world.ok("scope:activate", created["path"])
    assert world.ok("scope:block", name).out == f"Blocked {name}.xbrief.json: stays in active/ (status: blocked)\n"
    refused = world.run("scope:complete", name)
    assert (refused.code, refused.out, refused.err[:7]) == (1, "", "Error: ")
    assert "only marks the place" in world.ok(*refused.err.partition("Or only state it: xledger ")[2].split()).err
    monkeypatch.setenv("DEFT_SESSION_ID", "s1")
    world.ok("scope:complete", name, "--pr", "7")
    assert world.plan(name)["metadata"]["completedSessionId"] == "s1"
    [event] = [each for each in world.json("scope:show", name)["events"] if each["type"] == "scope.promoted"]
    assert (event["actor"], event["reason"]) == ("ann", "Agreed")
    assert world.json("xbrief:validate")["errors"] == []


@pytest.mark.parametrize("title", ["CON", "a:b", "漢" * 300, "../../x", "Ünï" * 99, "-", "\x1b[2J"])
def test_any_title_gets_a_portable_name(world, title):
    first, second = world.create(title), world.create(title)
    assert is_conventional(first)
    assert len(first) < 80
    assert (second, world.plan(first)["title"]) == (f"{first}-2", title)


def test_naming_a_scope(world):
    name = world.add("alpha-one", id="plan.7")
    world.add("alpha-two")
    world.ok("ledger:record")
    paths = [f"xbrief/active/{name}.xbrief.json", f"xbrief\\proposed\\{name}.xbrief.json", world.file(name)]
    for reference in (*paths, f"{name}.xbrief.json", name, "plan.7", "A-ONE"):
        assert world.json("scope:show", reference)["name"] == name
    assert world.refused("scope:show", "alpha", exit_code=2)["matches"] == [name, "2026-01-01-alpha-two"]
    for missing in ("beta", "", "%", "xbrief/proposed/2026-01-01-alpha.xbrief.json"):
        assert world.refused("scope:activate", missing)["code"] == "scope-not-found"
    assert world.refused("scope:promote", "beta", exit_code=2)["code"] == "scope-not-found"


def test_the_root_is_found_from_anywhere(world, tmp_path, monkeypatch):
    name, elsewhere = world.create("A"), World(tmp_path / "elsewhere")
    assert World(world.root / "src" / "vbrief").status_of(name) == "proposed"
    elsewhere.ok("scope:promote", name, f"--project-root={world.root}")
    monkeypatch.setenv("DEFT_PROJECT_ROOT", str(world.root))
    assert elsewhere.status_of(name) == "pending"


def test_listing(world):
    world.add("a", "pending", tags=["Ops"], narratives={"Overview": "The STRAßE"})
    world.add("b", "pending", tags=["ops", "ui"], metadata={"rank": "2"})
    world.add("c", "blocked", items=["100% done"])
    world.add("d")
    world.ok("ledger:record")

    def listed(*args):
        return "".join(each["title"] for each in world.json("scope:list", *args))

    assert listed() == "dbac"
    assert listed("--limit", "2") == "db"
    assert listed("--folder", "active", "--folder", "proposed") == "dc"
    assert listed("--status", "blocked") == "c"
    assert (listed("--tag", "ops"), listed("--tag", "ops", "--tag", "ui")) == ("ba", "b")
    assert (listed("--text", "strasse"), listed("--text", "%")) == ("a", "c")


def test_links_follow_a_move(world):
    parent = world.create("Parent")
    child = world.json("scope:create", "--title", "Child", "--parent", parent, "--depends-on", world.create("First"))[
        "name"
    ]
    world.edit(child, lambda plan: plan.update(planRef="file://" + plan["planRef"]))
    stamp = world.plan(child)["updated"]
    world.ok("scope:cancel", parent)
    assert (world.plan(child)["planRef"], world.plan(child)["updated"]) == (
        f"file://cancelled/{parent}.xbrief.json",
        stamp,
    )
    for step, folder in ((("scope:promote", child), "pending"), (("scope:undo", child), "proposed")):
        world.ok(*step)
        assert world.plan(parent)["references"] == [{"uri": f"{folder}/{child}.xbrief.json", "type": "x-xbrief/plan"}]
    world.move(child, "active")
    world.ok("ledger:record")
    assert world.json("xbrief:validate")["errors"] == []
    assert world.json("scope:show", child)["depends_on"] == [child.replace("child", "first")]


def test_an_unreadable_relative_does_not_stop_a_move(world):
    parent = world.create("Parent")
    child = world.json("scope:create", "--title", "Child", "--parent", parent)["name"]
    world.put(world.file(parent), "{")
    assert "was not updated" in world.ok("scope:promote", child).err
    assert world.file(parent).read_text() == "{"


def test_the_cap_and_a_forced_promotion(world):
    first, second = world.create("First"), world.create("Second")
    world.set_policy(wipCap=1)
    assert world.refused("scope:promote", "--batch")["code"] == "wip-cap"
    world.ok("scope:promote", first)
    assert world.refused("scope:promote", first)["code"] == "wrong-folder"
    assert "WIP cap" in world.ok("scope:promote", second, "--force").err
    overrides = world.sql("SELECT json_extract(data, '$.wip_cap_override') FROM events WHERE type = 'scope.promoted'")
    assert overrides == [(None,), ('{"cap":1,"count":1}',)]


def test_briefs_added_by_hand_count_against_the_cap(world):
    world.set_policy(wipCap=1)
    world.add("by-hand", "running")
    assert world.refused("scope:promote", world.create("A"))["count"] == 1


@pytest.mark.parametrize("cap", [-1, "0", 0.5, True, None])
def test_an_invalid_cap_falls_back_with_a_warning(world, cap):
    world.set_policy(wipCap=cap)
    assert "Its default applies: 20" in world.ok("scope:promote", world.create("A")).err


def test_a_bare_policy_counts_only_without_a_namespaced_one(world):
    name = world.create("A")
    world.edit("PROJECT-DEFINITION", policy={"wipCap": 0})
    world.refused("scope:promote", name)
    world.set_policy()
    world.ok("scope:promote", name)


def test_a_batch_skips_what_is_refused(world):
    good, late = world.create("Good"), world.create("Late", then=["promote"])
    result = world.run("scope:promote", "--batch", good, late, "--json")
    assert (result.code, [each["name"] for each in result.json["moved"]]) == (1, [good])
    assert [each["scope"] for each in result.json["skipped"]] == [late]
    assert world.json("scope:promote", "--batch")["moved"] == []


def test_a_batch_demotion_and_its_undo(world, clock):
    old = [world.create(title, then=["promote"]) for title in "AB"]
    clock.advance(days=45)
    world.create("Fresh", then=["promote"])
    batch = world.json("scope:demote", "--batch")
    assert [each["name"] for each in batch["moved"]] == old
    world.ok("scope:undo", "--batch-id", batch["command"])
    assert len(world.json("scope:list", "--folder", "pending")) == 3


@pytest.mark.parametrize("verb", ["complete", "fail", "cancel", "block"])
def test_undo_reverses_a_transition_by_a_new_event(world, clock, verb):
    name = world.create("A", "It works", then=["promote", "activate"])
    world.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")
    before = world.file(name).read_bytes()
    event = world.json(f"scope:{verb}", name)["event"]
    after = world.file(name).read_bytes()
    world.ok("scope:undo", event[:12])
    assert (world.file(name).read_bytes(), world.types(name)[-1]) == (before, "scope.undone")
    assert world.ok("scope:undo", "--decision-id", event).out.startswith("No-op: ")
    world.ok("scope:undo", "--latest")
    assert world.file(name).read_bytes() == after


def test_undo_reverses_an_edit_and_keeps_what_came_later(world):
    name = world.create("A")
    world.edit(name, title="Wrong")
    world.ok("scope:promote", name)
    [edit] = [each["id"] for each in world.json("scope:show", name)["events"] if each["type"] == "scope.edited"]
    world.ok("scope:undo", edit)
    assert (world.plan(name)["title"], world.plan(name)["status"]) == ("A", "pending")


def test_undo_withdraws_evidence_for_good(world):
    name = world.create("A", "It works", then=["promote", "activate"])
    world.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")
    world.ok("scope:undo", name)
    world.edit(name, title="Edited")
    assert world.refused("scope:complete", name)["code"] == "evidence-missing"


def test_what_undo_refuses(world):
    name = world.create("A")
    assert world.refused("scope:undo", "--latest")["code"] == "nothing-to-undo"
    assert world.refused("scope:undo", world.json("scope:show", name)["events"][0]["id"])["code"] == "not-undoable"
    promotion = world.json("scope:promote", name)["event"]
    world.ok("scope:activate", name)
    assert world.refused("scope:undo", promotion)["code"] == "undo-overtaken"
    world.refused("scope:undo", name, "--latest", exit_code=2)


def test_redoing_a_completion_does_not_carry_a_new_criterion_past_the_gate(world):
    name = world.create("A", then=["promote", "activate", "complete"])
    undo = world.json("scope:undo", name)["undone"][0]["event"]
    world.edit(name, items=[{"title": "New", "status": "pending"}])
    assert world.refused("scope:undo", undo)["code"] == "evidence-missing"


def test_evidence_of_the_wrong_kind_is_recorded_with_a_warning(world):
    name = world.create("A", "The smoke run passes")
    assert "--kind smoke" in world.ok("evidence:record", name, "--item=1", "--kind=TEST", "--pointer=p").err


WAIVE = ("evidence:waive", "--item=1", "--disposition=waived", "--reason=Not needed")


def test_a_script_cannot_waive(world):
    name = world.create("A", "It works")
    result = world.spawn(*WAIVE, name, "--confirm", "--json", stdin=b"mint\n")
    assert (result.code, result.json["error"]["code"]) == (2, "person-required")


@posix_only
@pytest.mark.parametrize(
    ("flags", "typed", "env", "code"),
    [
        (["--confirm"], "mint", {}, 0),
        (["--confirm"], "yes", {}, 2),
        ([], "mint", {}, 2),
        (["--confirm", "--actor=agent:1"], "mint", {}, 2),
        (["--confirm"], "mint", {"CLAUDECODE": "1"}, 2),
    ],
)
def test_a_waiver_needs_a_person_at_a_terminal(world, flags, typed, env, code):
    name = world.create("A", "It works", then=["promote", "activate"])
    assert at_a_terminal(world, *WAIVE, name, *flags, typed=typed, env=env).code == code
    assert world.run("scope:complete", name).code == (1 if code else 0)


@posix_only
def test_a_title_is_only_text_on_a_terminal(world):
    world.create("[bold]:smile: \x1b]0;x\x07")
    shown = at_a_terminal(world, "scope:list", env={"COLUMNS": "200"}).out
    assert "[bold]:smile: \\x1b]0;x\\x07" in re.sub(r"\x1b\[[0-9;]*m", "", shown)


def test_a_name_in_another_case_is_the_same_scope_where_files_ignore_case(world, monkeypatch):
    name = world.create("Login")
    lexists = os.path.lexists
    monkeypatch.setattr("os.path.lexists", lambda path: lexists(str(path).replace("Login", "login")))
    assert world.json("scope:cancel", name.replace("login", "Login"))["name"] == name
