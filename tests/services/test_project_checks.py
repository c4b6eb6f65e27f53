"""Invariants, judgment gates, the hotfix classifier and capacity, alone and as parts of `check`."""

import json

import pytest

from tests.support.delivering import story
from tests.support.github import REPO, issue
from tests.support.scenarios.stage import from_issue
from tests.support.world import posix_only

MONEY = {"id": "money", "statement": "Prices are in cents", "paths": ["src/billing"]}
COVERED = {"disposition": "covered"}


def preflight(world, files, invariants=(MONEY,), **metadata):
    world.set_policy(projectInvariants=invariants)
    world.add("work", "running", metadata={"swarm": {"file_scope": files}, **metadata})
    result = world.run("xbrief:preflight", "work", "--json")
    return result.json["error"]["code"] if result.code else None


def found_by_check(world, name):
    return [
        each["level"] for each in world.run("check", "--json").json["checks"] if name in each["name"] + each["message"]
    ]


@pytest.mark.parametrize(
    ("surface", "files", "applies"),
    [
        ({"paths": ["src/billing"]}, ["docs/**"], False),
        ({"paths": ["src/billing"]}, ["src/**"], True),
        ({"paths": ["src/billing"]}, ["*.py"], True),
        ({"paths": ["src/billing"]}, [], False),
        ({"pathGlobs": ["src/*"]}, ["src/a.py"], True),
        ({"pathGlobs": ["src/*"]}, ["src/deep/a.py"], False),
        ({"contractSurface": ["**/*.sql"]}, ["db/a.sql"], True),
        ({"contractSurface": ["**/*.sql"]}, ["db/a.py"], False),
        ({"contractSurface": {"moduleIds": ["api"]}}, ["api/a.py"], True),
        ({"module_ids": ["api"]}, ["web/a.py"], False),
        ({"modules": ["unknown"]}, ["web/a.py"], True),
        ({}, [], True),
    ],
)
def test_which_invariants_apply(world, surface, files, applies):
    modules = [{"id": "api", "pathGlobs": ["api/**"]}]
    world.edit("PROJECT-DEFINITION", architecture={"codeStructure": {"modules": modules}})
    assert bool(preflight(world, files, [{"id": "one", "statement": "It holds", **surface}])) == applies


@pytest.mark.parametrize(
    ("metadata", "passes"),
    [
        ({"parent_lineage": {"coverageMap": [{"parent_requirement_id": "money", **COVERED}]}}, True),
        ({"coverage_map": [{"parent_requirement_id": "money", **COVERED}] * 2}, False),
        ({"coverage_map": {"money": "whatever"}}, False),
        ({"coverage_map": {"money": {"disposition": "split"}}}, False),
        ({"coverage_map": {"money": {"disposition": "not_applicable"}}}, False),
        ({"coverage_map": {"money": {"disposition": "not_applicable", "reason": "Only text"}}}, True),
        ({"coverage_map": {"money": {"disposition": "deferred", "provenance": {"reason": "Later"}}}}, False),
        (
            {"coverage_map": {"money": {"disposition": "deferred", "provenance": {"reason": "Later", "target": "b"}}}},
            True,
        ),
        ({"coverage_map": {"money": {"disposition": "behavioral_delta", "delta_id": "d"}}}, False),
        (
            {
                "coverage_map": {"money": {"disposition": "behavioral_delta", "delta_id": "d"}},
                "behavioral_deltas": [{"delta_id": "d"}],
            },
            True,
        ),
    ],
)
def test_what_answers_for_an_invariant(world, metadata, passes):
    assert preflight(world, ["src/**"], **metadata) == (None if passes else "invariant-uncovered")


@pytest.mark.parametrize(
    "invariants", [[MONEY, MONEY | {"paths": []}], [MONEY | {"paths": "src"}], [{"statement": "No id"}], "money", 7]
)
def test_a_bad_list_of_invariants_fails_closed(world, invariants):
    assert world.refused("policy:set", "projectInvariants", json.dumps(invariants), exit_code=2)["code"] == "bad-policy"
    assert preflight(world, ["docs"], invariants) == "bad-policy"


def test_check_holds_work_with_no_file_scope_to_the_invariants_of_the_base(repo):
    repo.ok("policy:set", "projectInvariants", json.dumps([MONEY | {"paths": ["*.txt"]}]))
    repo.commit()
    story(repo)
    repo.ok("policy:set", "projectInvariants", "[]")
    assert found_by_check(repo, "invariants money") == ["warning"]
    repo.ok("policy:set", "enforceProjectGates", "true")
    assert found_by_check(repo, "invariants money") == ["error"]


def test_a_change_with_no_scope_is_held_to_the_invariants_too(repo):
    repo.ok("policy:set", "projectInvariants", json.dumps([MONEY]))
    name = repo.json("scope:create", "--title=Tax", "--file-scope=tax.py")["name"]
    repo.edit(name, lambda plan: plan["metadata"].update(coverage_map={"money": COVERED}))
    for verb in ("promote", "activate"):
        repo.ok(f"scope:{verb}", name)
    repo.commit()
    repo.git("switch", "--create", "work")
    for file, found in (("tax", []), ("price", ["warning"])):
        repo.put(f"src/billing/{file}.py", "pass\n")
        assert found_by_check(repo, "invariants money") == found
    repo.edit(name, lambda plan: plan["metadata"].pop("coverage_map"))
    assert found_by_check(repo, "does not say how") == ["warning"]


def gates(world, *flags):
    result = world.run("verify:judgment-gates", "--enforce", "--json", *flags)
    assert result.code == result.json["exit"]
    return result.code, {e["gate_id"]: (e["cleared"], e["stale_clearance"]) for e in result.json["outcomes"]}


def test_a_clearance_is_a_persons_travels_with_the_change_and_holds_for_that_content_only(repo, request):
    gate, clear = "production-infrastructure", ("verify:judgment-gates", "clear", "--gate-id=production-infrastructure")
    repo.ok("policy:set", "enforceProjectGates", "true")
    repo.commit()
    repo.git("switch", "--create", "work")
    repo.put("deploy/Dockerfile", "FROM a\n")
    assert (repo.run("verify:judgment-gates").code, gates(repo)) == (0, (1, {gate: (False, False)}))
    assert repo.refused(*clear, "--confirm", exit_code=2)["code"] == "person-required"
    repo.ok("policy:set", "judgmentGatesDisabled", json.dumps([gate]))
    assert found_by_check(repo, f"gate {gate}") == ["error"]
    repo.ok("policy:set", "judgmentGatesDisabled", "[]")
    request.getfixturevalue("person")
    repo.ok(*clear)
    repo.commit()
    clone = repo.clone("clone")
    clone.git("config", "core.autocrlf", "true")
    clone.put("deploy/Dockerfile", "FROM a\r\n")
    assert (gates(clone, "--base-ref=origin/main"), found_by_check(repo, f"gate {gate}")) == (
        (0, {gate: (True, False)}),
        ["ok"],
    )
    repo.put("deploy/Dockerfile", "FROM b\n")
    assert gates(repo) == (1, {gate: (False, True)})
    repo.commit()
    (repo.root / "deploy/Dockerfile").unlink()
    assert gates(repo)[0] == 1  # a push would still carry it
    other = repo.worktree("other", "main")
    other.put("deploy/Dockerfile", "FROM a\n")
    assert gates(other)[0] == 1


def test_a_gate_of_the_projects_own_can_need_two_people(repo, person, monkeypatch):
    match = {"labels": {"any-of": ["Risky"]}, "paths": {"any-of": ["src/**"]}}
    gate = {
        "id": "risk",
        "class": "mechanical",
        "tier": "block",
        "reason": "Risky.",
        "match": match,
        "requiredHumanReviewers": 2,
    }
    repo.set_policy(judgmentGates=[gate, gate | {"id": "soft", "class": "declared"}])
    subject = ("--path=src/a.py", "--label=risky")
    assert (gates(repo, subject[0]), gates(repo, subject[1])) == ((0, {}),) * 2
    codes = []
    for name, actor in (("Ann", "ann"), ("Ann", "bob"), ("Bob", "bob")):
        monkeypatch.setenv("GIT_AUTHOR_NAME", name)
        repo.ok("verify:judgment-gates", "clear", "--gate-id=risk", *subject, "--reviewer=eve", "--actor", actor)
        codes.append(gates(repo, *subject)[0])
    assert codes == [1, 1, 0]
    repo.set_policy(judgmentGates=[gate | {"match": {"path": {"any-of": ["src"]}}}])
    assert (gates(repo, *subject), found_by_check(repo, "judgment gates")) == ((1, {}), ["warning"])


@posix_only
def test_a_clearance_covers_the_mode_and_what_a_link_leads_to_and_any_kind_of_entry_is_judged(repo, person):
    repo.put("skills/old/a.md", "A")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},infra")
    (repo.root / "infra").mkdir()
    repo.commit()
    repo.git("switch", "--create", "work")
    repo.git("update-index", "--cacheinfo", f"160000,{'2' * 40},infra")
    repo.git("rm", "-r", "skills/old")
    notes, script = repo.put("notes.md", "Be brief"), repo.put("install.sh", "true")
    (repo.root / "skills").mkdir(exist_ok=True)
    (repo.root / "skills/old").symlink_to("../notes.md")
    repo.ok("check")
    for gate, change in (
        ("agents-md-and-skills", lambda: notes.write_text("Lie")),
        ("installer-and-bootstrap", lambda: script.chmod(0o755)),
    ):
        repo.ok("verify:judgment-gates", "clear", "--gate-id", gate)
        change()
        assert gates(repo)[1][gate] == (False, True)


CODE = "def price():\n    return 10\n"


@pytest.mark.parametrize(
    ("files", "codes"),
    [
        ({"shop.py": CODE.replace("10", "round(10.0)")}, []),
        ({"shop.py": CODE + "def tax():\n    return 1\n"}, ["new-export"]),
        ({"shop.py": CODE + "app.get('/a')\n"}, ["new-handler-route"]),
        ({"shop.py": CODE + "run('ALTER TABLE a')\n"}, ["schema-migration"]),
        ({"shop.py": CODE + "pass\n" * 11}, ["too-many-lines"]),
        ({"xbrief/big.py": "pass\n" * 11}, ["too-many-lines"]),
        ({"a.png": "\0"}, ["too-many-lines"]),
        ({"a.txt": "a", "b.txt": "b", "c.txt": "c"}, ["too-many-files"]),
        ({"requirements.txt": "left-pad\n"}, ["new-dependency"]),
        ({"auth/key.txt": "1"}, ["forbidden-path"]),
        ({"auth/old.txt": "12"}, ["forbidden-path"]),
        ({"auth/old.txt": None, "new.txt": "11"}, ["refactor", "forbidden-path"]),
        ({"shop.py": CODE.replace("price", "prise")}, []),
    ],
)
def test_a_hotfix_is_worked_out_from_the_diff(repo, files, codes):
    repo.put("shop.py", CODE)
    repo.put("auth/old.txt", "11")
    repo.commit()
    repo.git("switch", "--create", "fix")
    repo.set_policy(hotfixCriteria={"maxLines": 1000})
    for path, text in files.items():
        repo.put(path, text) if text else (repo.root / path).unlink()
    result = repo.run("verify:hotfix", "--json")
    assert (result.json["denyCodes"], result.code) == (codes, bool(codes))


def test_a_pure_revert_of_any_size_qualifies_and_check_judges_tagged_work(repo):
    repo.put("big.py", CODE * 50)
    repo.commit()
    story(repo, tags=["hotfix"])
    assert found_by_check(repo, "hotfix") == ["ok"]
    repo.git("rm", "big.py")
    assert found_by_check(repo, "tagged as one") == ["warning"]
    repo.git("rm", "rate-limit.txt")
    assert repo.json("verify:hotfix")["reasons"] == ["it is a pure revert"]


BUCKETS = [{"id": "features", "target": 0.5}, {"id": "debt", "target": 0.5, "match": {"labels": {"any-of": ["debt"]}}}]
ALLOCATION = {"window": 30, "buckets": BUCKETS, "defaultBucket": "features", "minSampleSize": 3}


def test_the_mix_of_work_is_shown_gated_and_orders_the_queue(world, clock):
    def done(slug, at="2026-06-30T00:00:00Z", **metadata):
        world.add(slug, "completed", metadata={"completedAt": at, "capacityBucket": "features", **metadata})

    assert world.json("verify:capacity")["configured"] is False
    for slug in "abc":
        done(slug, rework=slug == "a", cost=10)
    done("old", "2026-01-01T00:00:00Z")
    world.add("epic", "pending", metadata={"kind": "epic", "capacityBucket": "debt"})
    world.set_policy(capacityAllocation=ALLOCATION)
    world.ok("ledger:record")
    rows = [tuple(each.values()) for each in world.json("capacity:show")["buckets"]]
    assert rows == [("features", 0.5, 0, 3, -1.5, 1, 30), ("debt", 0.5, 3, 0, 1.5, 0, 0)]
    assert "debt by 1.5" in world.ok("verify:capacity").err
    world.ok(
        "cache:fetch-all",
        "--repo",
        REPO,
        "--from-file",
        world.put(".deft/i.json", [issue(1), issue(2, labels=["debt"])]),
    )
    assert [each["number"] for each in world.json("triage:queue")] == [2, 1]
    world.set_policy(capacityAllocation=ALLOCATION | {"enforcement": "enforce", "unit": "cost"})
    assert "debt by 15" in world.refused("verify:capacity")["message"]
    world.set_policy(capacityAllocation=ALLOCATION | {"enforcement": "enforce", "minSampleSize": 4})
    world.ok("verify:capacity")
    world.set_policy(capacityAllocation=ALLOCATION | {"buckets": BUCKETS[:1]})
    assert world.json("policy:show", "--field=capacityAllocation")["current"]["defaultBucket"] == "features"
    assert "add up to 1" in world.json("capacity:show")["policy_error"]


def test_a_backfill_stamps_old_work_once_and_leaves_the_gates_green(empty, monkeypatch):
    empty.git("init")
    name = empty.add("old", "completed", **from_issue(7))
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-03-01T00:00:00Z")
    empty.commit()
    empty.ok("init")
    empty.ok("policy:set", "capacityAllocation", json.dumps(ALLOCATION))
    empty.commit()
    empty.git("switch", "--create", "backfill")
    empty.ok("cache:fetch-all", "--repo", REPO, "--from-file", empty.put(".deft/i.json", [issue(7, labels=["debt"])]))
    gained = {"capacityBucket": "debt", "completedAt": "2026-03-01T00:00:00Z"}
    assert (empty.json("capacity:backfill")["briefs"], empty.dirty()) == ([{"name": name, "metadata": gained}], [])
    assert empty.json("capacity:backfill", "--window-only")["briefs"] == []
    assert [len(empty.json("capacity:backfill", "--apply")["briefs"]) for _ in "12"] == [1, 0]
    assert empty.plan(name)["metadata"] == gained
    empty.ok("verify:completed-write-guard", "--base-ref=main")
