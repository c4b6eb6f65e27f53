import json
import shutil

import pytest

from tests.support.world import DATA, World, brief, needs_data
from xledger.ledger.formats.paths import FOLDERS

TOTALS = {"proposed": 24, "pending": 33, "active": 8, "completed": 256, "cancelled": 0}


@needs_data
def test_the_real_project_returns_byte_for_byte(real, tmp_path):
    original = real.tree("vbrief")
    report = real.json("init")
    assert (report["adopted"], report["folder_totals"], report["skipped"]) == (321, TOTALS, [])
    assert {"old-reference", "open-items", "no-timestamp"} == {warning["code"] for warning in report["warnings"]}
    adopted = real.tree("vbrief")
    assert {path: text for path, text in adopted.items() if not path.endswith(".gitkeep")} == original

    shutil.rmtree(real.root / "vbrief")
    real.ok("ledger:rebuild")
    assert real.tree("vbrief") == adopted
    real.ok("ledger:rebuild", "--out", tmp_path / "out")
    assert World(tmp_path / "out").tree("vbrief") == adopted

    stats = real.json("lifecycle:stats", "--since", "5000d")
    assert (stats["folder_totals"], stats["completed"], stats["flow"]["completed"]) == (TOTALS, 256, 0)
    error = real.refused("scope:promote", "low-end-llm")
    assert (error["code"], error["count"], error["cap"]) == ("wip-cap", 41, 20)
    real.ok("ledger:verify")


@needs_data
def test_the_registry_is_the_one_that_directive_rendered(real):
    real.ok("init")
    theirs = real.plan("PROJECT-DEFINITION")
    real.ok("project:render")
    ours = real.plan("PROJECT-DEFINITION")
    assert [item for item in ours["items"] if "-754-" not in item["id"]] == theirs["items"]
    assert ours["metadata"] == theirs["metadata"]


@needs_data
def test_recent_briefs_with_twins(empty):
    shutil.copytree(DATA / "xbrief-0.8", empty.root / "xbrief", copy_function=shutil.copyfile)
    for folder in [empty.root / "xbrief", *(empty.root / "xbrief").glob("*/")]:
        folder.chmod(0o755)
    assert empty.json("init")["adopted"] == 10
    assert [empty.status_of(name) for name in ("4531", "2338")] == ["completed", "completed"]


def test_a_new_project_is_valid_and_ignored_by_git(repo):
    assert [path.parent.name for path in sorted(repo.root.glob("xbrief/*/.gitkeep"))] == sorted(FOLDERS)
    assert repo.git("check-ignore", ".deft/x", ".deft-cache/x").split() == [".deft/x", ".deft-cache/x"]
    assert repo.json("xbrief:validate")["warnings"] == []
    assert repo.json("status")["database"] == str(repo.root / ".git" / "xledger" / "ledger.db")


def test_running_init_again_changes_nothing(empty):
    empty.put(".gitignore", b"mine\r\n/.deft")
    empty.add("a")
    empty.ok("init")
    before = empty.tree(), empty.event_count()
    assert empty.json("init")["adopted"] == 0
    assert (empty.tree(), empty.event_count()) == before
    assert (empty.root / ".gitignore").read_bytes() == b"mine\r\n/.deft\r\n.deft-cache/\r\n"


def test_twins_are_one_scope_and_both_are_kept(empty):
    name = empty.add("a", "pending", title="Earlier")
    empty.add("a", "completed", title="Later")
    before = empty.tree("xbrief")
    assert f"xbrief/pending/{name}.xbrief.json: it is a twin" in empty.ok("init").err
    assert before.items() <= empty.tree("xbrief").items()
    assert [(each["status"], each["title"]) for each in empty.json("scope:list")] == [("completed", "Later")]
    assert empty.states() == [("behind", name)]
    assert empty.json("ledger:record")["events"] == 0
    empty.ok("ledger:rebuild")
    assert empty.plan(name)["title"] == "Later"
    assert empty.sql("SELECT count(*) FROM events WHERE data LIKE '%Earlier%'") == [(1,)]


def test_adoption_derives_from_the_files_alone(tmp_path, clock):
    ids = []
    for actor in ("ann", "bob"):
        clone = World(tmp_path / actor)
        clone.add("a", updated="2026-03-01T02:00:00+02:00")
        clone.add("b")
        clone.ok("init", "--actor", actor)
        clock.advance(days=1)
        ids.append(clone.sql("SELECT id, at, actor FROM events WHERE type = 'scope.adopted'"))
    assert ids[0] == ids[1]
    assert [row[1:] for row in ids[0]] == [("2026-03-01T00:00:00.000000Z", None), ("2026-01-01T00:00:00.000000Z", None)]


def test_a_legacy_project_stays_legacy(empty):
    old = {
        "vBRIEFInfo": {"version": "0.5"},
        "plan": brief(items=[{"title": "a", "subItems": [{"title": "b"}]}])["plan"],
    }
    empty.put("vbrief/proposed/2026-01-01-old.vbrief.json", json.dumps(old))
    empty.ok("init")
    assert empty.json("scope:promote", "old")["path"] == "vbrief/pending/2026-01-01-old.vbrief.json"
    created = empty.json("scope:create", "--title", "New")
    assert created["path"] == f"vbrief/proposed/{created['name']}.vbrief.json"
    assert not (empty.root / "xbrief").exists()


def test_skipped_files_are_named_and_adopted_once_mended(empty):
    empty.add("good")
    empty.put("xbrief/active/2026-01-01-bad.xbrief.json", '{\n"plan": ,')
    assert "2026-01-01-bad.xbrief.json: line 2" in empty.ok("init").err
    empty.add("bad", "running")
    assert empty.json("init")["adopted"] == 1


@pytest.mark.parametrize("verb", ["status", "scope:list", "lifecycle:stats", "ledger:rebuild"])
def test_briefs_without_a_ledger_ask_for_init(empty, verb):
    empty.add("a")
    assert empty.refused(verb, exit_code=2)["fix"] == "xledger init"
    assert not (empty.root / ".deft").exists()


def test_init_in_a_subfolder_says_that_it_used_the_top_of_the_repository(empty, monkeypatch):
    empty.git("init")
    monkeypatch.chdir(empty.put("service/README.md", "").parent)
    said = World(empty.root / "service").ok("init").out
    assert f"Its root is {empty.root}. For a project of this folder alone: xledger init --project-root ." in said
    assert "Its root is" not in empty.ok("init").out
