"""Ordered plans, decisions, generated documents, decomposition and migration."""

import json
import shutil

import pytest

from tests.support.world import DATA, World, brief, needs_data

DECISION = [
    "--governing-rule=No daemon",
    "--alternative=Other",
    "--why-winner=Simple",
    "--confidence=high",
    "--revisit-trigger=Never",
]


def assert_restored(world, *paths):
    before = {path: (world.root / path).read_bytes() for path in paths}
    for path in paths:
        (world.root / path).unlink()
    world.ok("ledger:rebuild")
    assert {path: (world.root / path).read_bytes() for path in paths} == before
    world.ok("ledger:verify")


def test_an_ordered_plan_outranks_the_queue_and_fails_closed(world):
    def verdict(kind, target):
        return (
            world.run("verify:plan-sequence", "--target-kind", kind, "--target", target, "--json")
            .json.get("error", {})
            .get("code")
        )

    first, second = (world.create(title, then=["promote"]) for title in "AB")
    assert verdict("story", second) == "missing"
    world.ok("plan-sequence:set", "--from-json", json.dumps({"entries": [{"id": second, "kind": "story", "issue": 7}]}))
    assert [verdict("story", "#7"), verdict("pr", second), verdict("story", first)] == [
        None,
        "kind-mismatch",
        "mismatch",
    ]
    assert [world.json("next", "--claim")["claimed"] for _ in "12"] == [True, False]
    world.ok("scope:complete", second)
    assert (verdict("story", second), world.run("plan-sequence:current").code) == ("terminal-lifecycle", 1)
    done = world.json("plan-sequence:advance")
    assert (done["exhausted"], done["current_index"], verdict("story", second)) == (True, 0, "exhausted")
    assert world.json("next")["argv"] is None
    assert_restored(world, ".deft/plan-sequence.json")
    world.ok("plan-sequence:clear")
    assert (world.json("next")["scope"], (world.root / ".deft/plan-sequence.json").exists()) == (first, False)


def test_an_existing_plan_is_adopted(empty):
    empty.put(
        ".deft/plan-sequence.json", {"entries": [{"id": each, "kind": "pr"} for each in "ab"], "current_index": 1}
    )
    empty.ok("init")
    assert empty.json("plan-sequence:current")["current"]["id"] == "b"


def test_decisions(clock, repo):
    name = repo.create("Work")
    old = repo.json("decision:write", "--decision=Use SQLite", *DECISION, "--scope", name, "--tag=data")
    assert repo.plan(name)["narratives"]["Decisions"] == f"- {old['path']} — Use SQLite"
    assert not repo.json("decision:write", "--decision=Use SQLite", *DECISION, "--scope", name, "--tag=data")["changed"]
    clock.advance(days=1)
    new = repo.json("decision:write", "--decision=Use <files>\n# now", *DECISION, "--supersedes=use-sqlite")
    assert [each["id"] for each in repo.json("decision:list", "--scope", name, "--query=sqlite")] == ["use-sqlite"]
    assert (
        repo.refused("decision:write", "--decision=Third", *DECISION, "--supersedes=use-sqlite")["code"] == "superseded"
    )
    assert "whyWinner" in repo.refused("decision:write", "--decision=Bare", exit_code=2)["message"]
    repo.ok("decision:journal")
    assert (
        (repo.root / "specs/_decisions.md")
        .read_text("utf-8")
        .endswith(
            "## Live\n\n- 2026-07-02 · general · Use &lt;files> # now — because Simple · supersedes 2026-07-01 data"
            " · 2026-07-02-use-files-now\n"
        )
    )
    assert_restored(repo, old["path"], new["path"], "specs/_decisions.md")


def test_a_sheet_is_edited_by_hand_and_stays_on_its_branch(repo):
    path = repo.json("decision:write", "--decision=One", *DECISION)["path"]
    repo.commit()
    other = repo.worktree("other")
    repo.put(path, (repo.root / path).read_text().replace("Simple", "Plain"))
    assert repo.run("ledger:rebuild", "--check").code == 1
    repo.ok("ledger:record")
    other.ok("ledger:rebuild")
    assert (other.dirty(), [state for state, _ in other.states()]) == ([], ["behind"])
    other.ok("ledger:rebuild", "--latest")
    assert other.tree() == repo.tree()
    repo.put(path, "{")
    assert repo.run("ledger:rebuild").code == 1
    repo.ok("ledger:rebuild", "--force")
    repo.ok("ledger:forget", path)
    repo.ok("ledger:rebuild")
    assert (repo.json("decision:list"), (repo.root / path).exists()) == ([], False)


@needs_data
def test_real_decisions_are_adopted(empty):
    shutil.copytree(DATA / "xbrief-0.8/decisions", empty.root / "xbrief/decisions", copy_function=shutil.copyfile)
    (empty.root / "xbrief/decisions").chmod(0o755)
    empty.ok("init")
    assert [each["id"] for each in empty.json("decision:list", "--issue=3437")] == ["update-dry-run-plan"]
    assert_restored(empty, *(each["path"] for each in empty.json("decision:list")))


def test_the_specification(world):
    deep = {"title": "Phase", "status": "pending", "items": [{"title": "<script>Task", "status": "pending"}]}
    narratives = {"Goals": "G", "LegacyArtifacts": "Old", "Overview": "O"}
    world.put("xbrief/specification.xbrief.json", brief("Spec", "draft", [deep], narratives=narratives))
    assert world.refused("spec:render")["code"] == "not-approved"
    world.edit("specification", status="approved")
    world.create("Upcoming", then=["promote"])

    def rendered(*flags):
        world.ok("spec:render", "--", *flags)
        return (world.root / "SPECIFICATION.md").read_text()

    assert rendered().endswith(
        "## Overview\n\nO\n\n## Goals\n\nG\n\n## Phase `[pending]`\n\n### &lt;script>Task `[pending]`\n"
    )
    text = rendered("--include-scopes=current", "--include-legacy-artifacts=on", "--item-depth=1")
    assert [word in text for word in ("Upcoming", "Old", "Task", "left out by --item-depth=1")] == [1, 1, 0, 1]
    world.ok("prd:render")
    assert_restored(world, "SPECIFICATION.md", "PRD.md")


def test_artifacts(world):
    flags = ["--format=both", "--out=docs/launch", "--style=mission"]
    world.ok("xbrief:create", *flags, "--title=Launch <now>")
    world.ok("xbrief:verify", *flags)
    assert world.refused("xbrief:create", *flags)["code"] == "in-the-way"
    assert world.refused("xbrief:create", "--format=md", "--out=../x", exit_code=2)["code"] == "outside-project"
    assert_restored(world, "docs/launch.xbrief.json", "docs/launch.xbrief.md")
    world.put("docs/launch.xbrief.md", "# Other\n")
    assert "title" in world.refused("xbrief:verify", *flags)["message"]
    world.put("mine.xbrief.md", "My words")
    world.ok("xbrief:create", "--format=md", "--out=mine", "--force")
    assert world.sql("SELECT count(*) FROM events WHERE instr(data, 'My words')") == [(1,)]


def test_conformance(world):
    name = world.create("Work", "It works", then=["promote", "activate"])
    world.edit(name, **{"x-team/owner": "ann"})
    world.ok("verify:vbrief-conformance")
    world.edit(name, lambda plan: plan["items"][0].update(owner="ann"))
    assert "item 1: owner is bare" in world.run("verify:vbrief-conformance").out


def test_decomposing_needs_a_grant_for_that_draft_and_parent(world, person):
    parent, other = world.create("Epic"), world.create("Other")
    stories = [
        {"id": "a", "title": "A", "acceptance": ["One"]},
        {"id": "b", "title": "B", "items": ["Two"], "depends_on": ["a"]},
    ]
    draft = world.put("draft.json", {"stories": stories})
    world.ok("scope:decompose", parent, "--draft", draft, "--check")
    world.ok("authz:grant", "--operations=scope.decompose.apply.structural")
    world.refused("scope:decompose", parent, "--draft", draft)
    world.ok("authz:grant", "--parent", parent, "--draft", draft, "--single-use")
    world.refused("scope:decompose", other, "--draft", draft)
    world.refused("scope:decompose", parent, "--draft", world.put("changed.json", {"stories": stories[:1]}))
    a, b = (each["name"] for each in world.json("scope:decompose", parent, "--draft", draft)["children"])
    assert (world.json("next")["scope"], world.json("next", b)["blockers"]) == (a, [a])
    assert not world.json("scope:decompose", parent, "--draft", draft)["changed"]
    assert "under grant-" in world.ok("scope:history", a).out
    world.ok("xbrief:validate")
    stories[0]["depends_on"] = ["b"]
    assert (
        "cycle" in world.refused("scope:decompose", other, "--draft", world.put(draft, {"stories": stories}))["message"]
    )


@pytest.mark.parametrize("is_stale", [False, True])
def test_migration_leaves_evidence_as_good_as_it_was(empty, is_stale):
    items = [{"title": "vbrief/ is read", "status": "pending", "subItems": []}]
    empty.put(
        "vbrief/active/2026-01-01-a.vbrief.json",
        {"vBRIEFInfo": {"version": "0.5"}, "plan": brief("A", "running", items)["plan"]},
    )
    empty.ok("init")
    empty.ok("decision:write", "--decision=One", *DECISION)
    empty.ok("evidence:record", "a", "--item=1", "--kind=test", "--pointer=vbrief/x")
    if is_stale:
        empty.edit("2026-01-01-a", lambda plan: plan["items"][0].update(title="vbrief/ is written"))
    empty.ok("migrate:xbrief")
    assert (empty.plan("2026-01-01-a")["items"][0]["items"], (empty.root / "vbrief").exists()) == ([], False)
    assert (empty.run("scope:complete", "a").code, empty.states()) == (int(is_stale), [])


@needs_data
def test_the_real_project_renders_and_migrates(clock, real, tmp_path):
    real.git("init")
    real.ok("init")
    assert real.refused("migrate:xbrief")["code"] == "dirty-tree"
    real.ok("spec:render")
    assert "## t1.1.1: Add inference boundary guards" in (real.root / "SPECIFICATION.md").read_text("utf-8")
    real.commit()
    before = {path: content for path, content in real.tree("vbrief").items() if path.endswith(".json")}
    listed = [(each["name"], each["status"]) for each in real.json("scope:list")]
    clock.advance(days=1)
    assert [real.json("migrate:xbrief")["migrated"] for _ in "12"] == [321, 0]
    assert ([(each["name"], each["status"]) for each in real.json("scope:list")], real.states()) == (listed, [])
    assert real.types(listed[0][0]) == ["scope.adopted", "scope.migrated"]
    real.ok("ledger:rebuild", "--out", tmp_path / "then", "--as-of=2026-07-02T00:00:00Z")
    assert World(tmp_path / "then").tree("vbrief") == before


def test_a_migration_meets_work_from_another_clone(clock, empty):
    empty.git("init")
    for name in "ab":
        empty.put(
            f"vbrief/proposed/2026-01-01-{name}.vbrief.json",
            {"vBRIEFInfo": {"version": "0.6"}, "plan": brief()["plan"]},
        )
    empty.ok("init")
    empty.commit()
    clone, old = empty.clone("clone"), empty.worktree("old")
    empty.ok("migrate:xbrief")
    clone.ok("scope:promote", "2026-01-01-a")
    for world in (empty, clone):
        world.ok("decision:write", f"--decision=By {world.root.name}", *DECISION, "--scope=2026-01-01-a")
        world.commit()
    old.ok("scope:promote", "2026-01-01-b")
    assert [path for path in old.dirty() if "-a." in path] == []
    empty.pull(clone, check=False)
    empty.ok("ledger:rebuild")
    assert (empty.json("ledger:conflicts"), empty.file("2026-01-01-a").parent.name) == ([], "pending")
    assert len(empty.plan("2026-01-01-a")["narratives"]["Decisions"].splitlines()) == 2
