"""Other tools' checklists, and boxes as people write them."""

import json

import pytest

from xledger.ledger.formats.roadmap import parse

SPEC_KIT = """# Tasks: Login

## Format: `[ID] [P?] Description`

- **[P]**: May run beside others

## Phase 1: Setup

- [X] T001 Make the folders
- [ ] T002 [P] [US1] Add the form

### Tests

- [ ] T003 Test the form of T002
"""
OPENSPEC = "## 1. Storage\n\n- [x] 1.1 Add the table\n- [ ] 1.2 Fill it\n\nChecks\n------\n\n- [ ] 2.1 Try it\n"
KIRO = """# Implementation Plan

- [x] 1. Set up
  - _Requirements: 1.1_
- [-] 2. Build it
  - [ ]* 2.1 Write its tests
    - _Requirements: 1.2_
"""
FILES = {
    "specs/001-login/tasks.md": SPEC_KIT,
    "openspec/changes/add-table/tasks.md": OPENSPEC,
    ".kiro/specs/cart/tasks.md": KIRO,
}


@pytest.mark.parametrize(
    "line",
    [
        "1. [ ] Two",
        "2) [ ] Two",
        "+ [ ] Two",
        "- [ ]* Two",
        "- [] Two",
        "- [  ] Two",
        "-[ ] Two",
        "- [ ]Two",
        "> - [ ] Two",
        "- [\u00a0] Two",
    ],
)
def test_an_open_box_is_counted_however_it_is_written(world, line):
    path = world.put("agents/roadmaps/a.md", f"## Phase 1\n\n- [x] One\n\n{line}\n")
    assert world.json("roadmap:archive", "--all")["archived"] == []
    world.ok("roadmap:step", "a", "Two", "done")
    assert [(each.state, each.title) for each in parse(path.read_text("utf-8")).steps] == [
        ("done", "One"),
        ("done", "Two"),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "[ ] Two",
        "- [/] Two",
        "- **[ ]** Two",
        "### [ ] Two",
        "☐ Two",
        "- T002 [ ] Two",
        "1.1 [ ] Two",
        "- ⬜ Two",
        "- [TODO] Two",
        "```\n- [ ] Two",
        "Text\n\n    - [ ] Two",
        "\\- \\[ \\] Two",
    ],
)
def test_a_line_that_only_looks_like_a_box_is_named_and_holds_the_roadmap_back(world, line):
    text = f"## Phase 1\n\n- [x] One\n\n{line}\n"
    world.put("agents/roadmaps/a.md", text)
    assert f"line {text.count(chr(10))}" in world.ok("roadmap:progress").err
    assert world.refused("roadmap:archive", "--only=a")["code"] == "steps-open"


def test_a_long_rule_is_no_box():
    found = parse("\n\n".join(["- [ ] One", "-" * 50_000, "- " * 500, "- [" + " " * 200_000, "- - [ ] Two"]))
    assert ([each.title for each in found.steps], found.strays) == (["One", "Two"], [])


def test_links_references_and_examples_are_no_boxes():
    found = parse("# A\n- [x](a.md) is a link\n- [1] A source\n[x]: a.md\n```\n- [ ] An example\n```\n- [ ] One\n")
    assert (len(found.steps), found.strays) == (1, [])


def test_each_tools_tasks_are_a_roadmap_where_they_lie(repo):
    for path, text in FILES.items():
        repo.put(path, text)
    repo.ok("ledger:rebuild", "--check")  # no gate asks for them until a roadmap's verb has been used
    repo.ok("roadmap:progress")
    assert (repo.root / "agents/roadmaps-progress.md").read_text("utf-8").count("tasks.md") >= len(FILES)
    assert [[each.ref for each in parse(FILES[path]).having("open")] for path in FILES] == [
        ["1.2", "1.3"],
        ["1.2", "2.1"],
        ["2", "2.1"],
    ]
    for name, step in (("001-login", "T002"), ("openspec/changes/add-table/tasks.md", "2.1"), ("cart", "2.1")):
        repo.ok("roadmap:step", name, step, "done")
    assert (repo.root / ".kiro/specs/cart/tasks.md").read_text() == KIRO.replace("[ ]*", "[x]*")
    repo.ok("roadmap:step", "cart", "2", "cancel", "--reason=Not needed")
    assert parse((repo.root / ".kiro/specs/cart/tasks.md").read_text()).having("open") == []
    repo.commit()
    clone = repo.clone("clone")
    (clone.root / "openspec/changes/archive").mkdir()
    clone.git("mv", "openspec/changes/add-table", "openspec/changes/archive/2026-07-01-add-table")
    clone.ok("roadmap:progress")
    for verb in (["ledger:rebuild", "--check"], ["ledger:verify"]):
        clone.ok(*verb)
    assert "add-table/tasks.md" not in (clone.root / "agents/roadmaps-progress.md").read_text("utf-8")


def test_two_finished_checklists_are_both_archived_but_only_if_that_is_asked_for(world):
    for name in "ab":
        world.put(f"specs/{name}/tasks.md", f"- [x] Build {name}\n")
    assert world.json("roadmap:archive")["archived"] == []
    moved = [each["to"] for each in world.json("roadmap:archive", "--all")["archived"]]
    assert moved == ["agents/roadmaps/archive/a.md", "agents/roadmaps/archive/b.md"]
    world.ok("ledger:rebuild", "--check")


@pytest.mark.parametrize(
    ("text", "outcome"),
    [('Here it is:\n\n```json\n{"blocking": 0}\n```\n', "passed"), (json.dumps({"blocking": "1"}), "failed")],
)
def test_a_verdict_as_models_write_it(repo, text, outcome):
    name = repo.create("Work", then=["promote", "activate"])
    assert (
        repo.run("review:record", name, "--file", repo.put(".deft/v.json", text), "--json").json["outcome"] == outcome
    )
