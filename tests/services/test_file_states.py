"""People, editors and git change the files. No edit is lost, and no old file moves work backwards."""

import json
import os
import time

import pytest

from tests.support.world import World, brief, layout_a, posix_only


@pytest.fixture
def name(world, clock):
    name = world.create("Work", "It works", then=["promote"])
    clock.advance(minutes=1)
    return name


def test_the_next_verb_records_an_edit(world, name):
    world.edit(name, title="Edited")
    assert world.states() == [("edited", name)]
    assert world.refused("ledger:rebuild", "--check")["fix"] == "xledger ledger:record"
    assert "Recorded an outside change" in world.ok("scope:activate", name).err
    assert world.types(name)[-2:] == ["scope.edited", "scope.activated"]
    assert (world.plan(name)["title"], world.states()) == ("Edited", [])


def test_a_refusal_records_nothing_at_all(world, name):
    world.edit(name, title="Edited")
    count = world.event_count()
    world.refused("scope:complete", name)
    assert world.event_count() == count


def test_reading_records_nothing(world, name):
    world.edit(name, title="Edited")
    world.add("new")
    before = world.event_count(), world.tree()
    for args in (
        *(["status"], ["scope:list"], ["scope:show", name], ["lifecycle:stats"], ["ledger:verify"]),
        *(["ledger:rebuild", "--check"], ["roadmap:render", "--check"], ["xbrief:validate"]),
        ["scope:undo", "--latest", "--dry-run"],
    ):
        assert world.run(*args).code in (0, 1)
    assert (world.event_count(), world.tree()) == before


def test_a_recorded_edit_keeps_its_bytes(world, name):
    world.edit(name, title="Reworded")
    text = json.dumps(json.loads(world.file(name).read_text()), indent="\t")
    path = world.put(world.file(name), text)
    world.ok("ledger:record")
    path.unlink()
    world.ok("ledger:rebuild")
    assert path.read_bytes() == text.encode()


def test_a_return_to_earlier_wording_is_an_edit(world, name):
    original = world.file(name).read_bytes()
    world.edit(name, title="Edited")
    world.ok("ledger:record")
    world.put(world.file(name), original)
    world.ok("ledger:rebuild")
    assert world.json("scope:show", name)["title"] == "Work"


def test_content_counts_and_times_do_not(world, name):
    other = world.create("Other")
    for path in world.root.glob("xbrief/*/*"):
        os.utime(path, (time.time() + 99, time.time() + 99))
    assert world.json("ledger:record")["events"] == 0
    path, before = world.file(other), world.file(other).stat()
    path.write_bytes(path.read_bytes().replace(b"Other", b"Otter"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [file["name"] for file in world.refused("ledger:rebuild", "--check")["files"]] == [other]


@pytest.mark.parametrize("beside", [False, True])
def test_an_old_copy_is_behind(world, name, beside):
    path, old = world.file(name), world.file(name).read_bytes()
    world.ok("scope:cancel", name)
    if not beside:
        world.file(name).unlink()
    world.put(path, old)
    assert world.states() == [("behind", name)]
    world.ok("ledger:rebuild", "--check")
    assert world.json("ledger:record")["events"] == 0
    assert path.exists()
    world.ok("scope:restore", name)
    assert (world.plan(name)["status"], path.exists()) == ("proposed", False)


def test_a_copy_from_before_the_evidence_is_behind(world, name):
    old = world.file(name).read_bytes()
    world.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")
    world.put(world.file(name), old)
    assert world.states() == [("behind", name)]


@pytest.mark.parametrize("beside", [False, True])
def test_an_edit_to_an_old_copy_is_merged_and_moves_nothing(world, name, beside):
    path, old = world.file(name), world.file(name).read_text()
    world.ok("scope:activate", name)
    world.edit(name, tags=["new"])
    world.ok("ledger:record")
    if not beside:
        world.file(name).unlink()
    world.put(path, old.replace('"Work"', '"Edited late"'))
    world.ok("ledger:record")
    plan = world.plan(name)
    assert (plan["status"], plan["title"], plan["tags"], world.states()) == ("running", "Edited late", ["new"], [])


def test_an_unknown_older_copy_is_kept_as_a_twin(empty):
    name = empty.add("a", "completed", updated="2026-05-01T00:00:00Z")
    empty.ok("init")
    empty.file(name).unlink()
    empty.add("a", "pending", title="From an old branch", updated="2026-04-01T00:00:00Z")
    empty.ok("ledger:record")
    assert (empty.plan(name)["status"], empty.types(name)) == ("completed", ["scope.adopted"] * 2)


@pytest.mark.parametrize("restated", [False, True])
@pytest.mark.parametrize(("folder", "status"), [("completed", "completed"), ("proposed", "proposed")])
def test_a_move_by_hand_is_recorded_as_ungated(world, name, folder, status, restated):
    world.ok("scope:activate", name)
    world.move(name, folder)
    if restated:
        world.edit(name, status=status)
    assert world.states() == [("moved", name)]
    world.ok("ledger:record")
    shown = world.json("scope:show", name)
    assert (shown["status"], shown["gated"], world.plan(name)["status"]) == (status, False, status)
    assert world.states() == []


def test_completing_a_brief_that_was_moved_by_hand_runs_the_gate(world, name):
    world.move(name, "completed")
    assert world.refused("scope:complete", name)["code"] == "evidence-missing"
    world.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")
    assert world.json("scope:complete", name)["changed"]
    assert world.ok("scope:complete", name).out.startswith("No-op: ")


def test_typing_another_folders_status_changes_no_status(world, name):
    world.edit(name, status="completed", title="Edited")
    world.ok("ledger:record")
    assert (world.plan(name)["status"], world.plan(name)["title"]) == ("pending", "Edited")


def test_a_missing_file_is_no_deletion(world, name):
    world.file(name).unlink()
    assert f"missing: xbrief/pending/{name}" in world.ok("scope:list").err
    world.ok("ledger:record")
    assert world.states() == [("missing", name)]
    world.refused("ledger:rebuild", "--check")
    world.ok("scope:activate", name)
    assert world.plan(name)["status"] == "running"


def test_a_new_file_is_usable_at_once(world):
    name = world.add("by-hand")
    assert "new: xbrief/proposed/" in world.ok("lifecycle:stats").err
    world.ok("scope:promote", "hand")
    assert world.types(name) == ["scope.found", "scope.promoted"]
    assert world.ok("lifecycle:stats").err == ""


def test_a_rebuild_records_edits_first(world, name):
    world.edit(name, title="Edited")
    new = world.add("new")
    world.ok("ledger:rebuild")
    assert (world.plan(name)["title"], world.status_of(new), world.states()) == ("Edited", "proposed", [])


def test_the_project_definition_is_recorded_and_restored(world):
    world.edit("PROJECT-DEFINITION", title="Ours")
    world.ok("ledger:record")
    world.file("PROJECT-DEFINITION").unlink()
    world.ok("ledger:rebuild")
    assert world.plan("PROJECT-DEFINITION")["title"] == "Ours"


def nested(depth):
    return '{"plan": {"x": ' + "[" * (depth - 2) + "]" * (depth - 2) + "}}"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n  "plan": {,}\n}', "line 2"),
        ("", "line 1"),
        ("[]", "no `plan` object"),
        ('{"plan": {"items": ["a"]}}', "plan.items[0] is not an object"),
        ('{"plan": {"title": "a", "title": "b"}}', '"title" appears twice'),
        ('{"plan": {"rank": NaN}}', "NaN"),
        (layout_a(brief()).encode("utf-16"), "not UTF-8"),
        (layout_a(brief("x" * (1 << 20))), "limit of 1 MiB"),
        (nested(101), "limit of 100 levels"),
        (nested(200_000), "limit of 100 levels"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unreadable_file_is_named_and_never_overwritten(world, name, content, cause):
    other, path = world.create("Other"), world.put(world.file(name), content)
    broken = path.read_bytes()
    message = world.refused("scope:activate", name)["message"]
    assert path.name in message
    assert cause in message
    world.ok("scope:promote", other)
    assert (world.run("ledger:rebuild").code, path.read_bytes()) == (1, broken)
    world.ok("ledger:rebuild", "--force")
    assert world.plan(name)["title"] == "Work"
    assert [kept.read_bytes() for kept in world.root.glob(".deft/kept/*")] == [broken]


def test_the_depth_limit_itself_is_allowed(world):
    world.put("xbrief/proposed/2026-01-01-deep.xbrief.json", nested(100))
    assert world.json("scope:promote", "deep")["status"] == "pending"


def test_the_ledger_writes_no_brief_that_it_could_not_read(world):
    name = world.add("big", items=["x" * 600_000])
    assert world.refused("scope:promote", name)["code"] == "too-large"


def test_a_bom_and_crlf_change_nothing(world, name):
    world.set_policy(wipCap=1)
    for each in (name, "PROJECT-DEFINITION"):
        world.put(world.file(each), b"\xef\xbb\xbf" + world.file(each).read_bytes().replace(b"\n", b"\r\n"))
    assert world.states() == [("edited", "document/PROJECT-DEFINITION")]
    assert world.refused("scope:promote", world.create("Other"))["cap"] == 1
    world.ok("scope:activate", name)
    assert "scope.edited" not in world.types(name)


def test_values_survive_a_rewrite(world):
    values = ["1.10", "1e400", "-0", "0.1234567890123456789012", "9" * 5000, '"é e\u0301 😀 \\ud83d \\u0000"']
    text = '{"plan": {"z": [' + ", ".join(values) + '], "title": "\\ud83d", "a": {}}, "x-ours/key": null}'
    world.put("xbrief/proposed/2026-01-01-values.xbrief.json", text)
    world.ok("scope:promote", "values")
    written = world.file("2026-01-01-values").read_text("utf-8")
    assert written.startswith('{\n  "plan": {\n    "z": [\n      ' + ",\n      ".join(values) + "\n    ],\n")
    assert written.endswith('  },\n  "x-ours/key": null\n}\n')
    assert world.states() == []
    world.ok("ledger:verify")
    world.ok("project:render")


@posix_only
def test_nothing_is_written_outside_the_project(world, tmp_path):
    outside = World(tmp_path / "outside")
    victim = outside.put("2026-01-01-parent.xbrief.json", brief(references=[]))
    before = outside.tree()
    child = world.add("child", planRef="../../outside/2026-01-01-parent.xbrief.json")
    world.ok("scope:promote", child)
    (world.root / "xbrief/proposed" / victim.name).symlink_to(victim)
    assert world.refused("scope:promote", "2026-01-01-parent")["code"] == "unreadable"
    assert world.refused("scope:promote", victim, exit_code=2)["code"] == "outside-project"
    (world.root / "xbrief/active/.gitkeep").unlink()
    (world.root / "xbrief/active").rmdir()
    (world.root / "xbrief/active").symlink_to(outside.root)
    assert world.refused("scope:activate", child, exit_code=2)["code"] == "outside-project"
    assert outside.tree() == before


@posix_only
def test_odd_directory_entries_are_named(world):
    os.mkfifo(world.root / "xbrief/active/pipe.xbrief.json")
    (world.root / "xbrief/active/folder.xbrief.json").mkdir()
    world.put("xbrief/active/\x1b[2J.xbrief.json", brief())
    world.put("xbrief/active/._hidden.xbrief.json", b"\0")
    assert [state for state, _ in world.states()] == ["unreadable"] * 3
    assert "\x1b" not in world.ok("status").out
    assert world.run("ledger:rebuild").code == 1


def test_rebuilding_elsewhere_overwrites_nothing(world, name, tmp_path):
    out = World(tmp_path / "out")
    out.put(f"xbrief/pending/{name}.xbrief.json", "mine")
    assert world.refused("ledger:rebuild", "--out", out.root)["code"] == "in-the-way"
    assert list(out.tree().values()) == [b"mine"]


def test_an_old_copy_that_was_edited_and_restamped_moves_nothing(world, name, clock):
    path, old = world.file(name), world.file(name).read_bytes()
    world.ok("scope:activate", name)
    world.file(name).unlink()
    world.put(path, old)
    world.edit(name, title="Edited late", updated="2030-01-01T00:00:00Z")
    world.ok("ledger:record")
    assert (world.plan(name)["status"], world.plan(name)["title"]) == ("running", "Edited late")


def test_a_move_by_hand_counts_against_the_cap_at_once(world, name):
    world.set_policy(wipCap=2)
    moved, wanted = world.create("Moved"), world.create("Wanted")
    world.move(moved, "active")
    assert world.refused("scope:promote", wanted)["count"] == 2
    world.move(name, "active")
    assert world.refused("scope:promote", wanted)["count"] == 2


def test_ticking_a_reworded_criterion_does_not_pass_the_gate(world, name):
    world.ok("scope:activate", name)
    world.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")
    world.edit(name, lambda plan: plan["items"][0].update(title="It flies", status="completed"))
    assert [each["outcome"] for each in world.refused("scope:complete", name)["unmet"]] == ["stale"]


@pytest.mark.parametrize("path", ["xbrief/pending/x.xbrief.json", ".git/config", ".xledger/x", ".deft/ledger.db"])
def test_a_roadmap_is_not_rendered_over_the_ledgers_files(world, path):
    assert world.refused("roadmap:render", path, exit_code=2)["code"] == "bad-usage"
