"""What scripts that were written for `deft` give and expect."""

import json
import re
from fnmatch import fnmatchcase
from itertools import chain

import pytest

from tests.support.github import REPO, issue
from tests.support.world import DATA, REPOSITORY, brief, needs_data
from xledger.commands.catalog import ALIASES, VERBS
from xledger.commands.cli.main import verb_named
from xledger.ledger.policy.defaults import DEFAULTS, NO_EFFECT

DEFINITION = "PROJECT-DEFINITION"


def test_policy_show_has_directives_object_and_says_what_has_no_effect(world):
    world.ok("policy:enforce-branches", "--note=Setup")
    changed = world.json("policy:show", "--changed-only")
    assert ([each["name"] for each in changed["fields"]], "generated_at" in changed) == (
        ["plan.policy.allowDirectCommitsToMaster"],
        True,
    )
    assert world.json("policy:show", "--all")["fields"] == world.json("policy:show")
    for field in NO_EFFECT:
        assert "no effect" in world.ok("policy:set", field, "{}").err
        assert "no effect" in world.ok("policy:show", f"--field=plan.policy.{field}").out


@pytest.mark.parametrize("variable", ["DEFT_ALLOW_DEFAULT_BRANCH_COMMIT=true", "DEFT_SETUP_INTERVIEW=1"])
def test_the_branch_gate_can_be_bypassed(repo, monkeypatch, variable):
    repo.refused("verify:branch", "--allow-missing-project-definition")
    monkeypatch.setenv(*variable.split("="))
    repo.ok("verify:branch")


def test_the_branch_gate_with_an_old_or_no_definition(repo):
    repo.edit(DEFINITION, narratives={"Allow direct commits to master": "true"})
    repo.set_policy(autoDeployOnMerge=True)
    assert "A person must merge" in repo.ok("verify:branch").out
    repo.set_policy(allowDirectCommitsToMaster=False)
    repo.refused("verify:branch")
    repo.file(DEFINITION).unlink()
    repo.ok("verify:branch", "--allow-missing-project-definition")


def test_other_spellings_and_keys(world):
    world.ok("cache:fetch-all", "--force", "--repo", REPO, "--from-file", world.put(".deft/i.json", [issue(7)]))
    world.ok("verify:cache-fresh", "--skip-drift-probe")
    world.refused("issue:ingest", "7", "--vbrief-dir=elsewhere", exit_code=2)
    world.ok("issue:ingest", "7", "--vbrief-dir=xbrief", "--status=active")
    assert world.ok("verify:orphan-active", "--issue=#7", "--quiet", "--skip-gh").out == ""
    assert (
        world.json("escalation:file", "--type=question", "--title=Why", "--agent-id=ann", "--id=one")["agentId"]
        == "ann"
    )
    assert world.json("escalation:resolve", "--id=one", "--decision=denied")["id"] == "one"
    plan = world.json("plan-sequence:set", "--from-json", json.dumps({"entries": [{"id": "a", "kind": "task"}]}))
    with open(plan["path"]) as file:
        assert (plan["ok"], json.load(file)) == (True, plan["sequence"])
    world.set_policy(wipCap="many")
    world.refused("verify:wip-cap", exit_code=2)


def test_the_bare_verify_ac_runs_every_running_scope(world):
    for slug, line in (("good", "true"), ("bad", "false")):
        world.add(slug, "running", acceptance={"commands": [line]})
    world.ok("ledger:record")
    result = world.run("verify:literal-ac", "--json")
    assert (result.code, [each["ok"] for each in result.json["scopes"]]) == (1, [False, True])


def test_a_session_says_whether_the_forge_is_ready_and_refreshes_a_stale_cache(world, github, clock, monkeypatch):
    github.issues = {7: issue(7)}
    world.ok("cache:fetch-all", "--repo", REPO)
    assert world.json("session:start", "--session-id=ann", "--with-network")["scm"]["login"] == github.login
    clock.advance(days=2)
    world.refused("session:ready", "--session-id=ann", "--offline")
    world.ok("session:ready", "--session-id=ann")
    monkeypatch.delenv("GH_TOKEN")
    assert "[deft scm] not ready" in world.ok("session:start", "--session-id=ann").out


def test_the_windows_home_folder_is_known_everywhere(world, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(world.root))
    world.ok("xbrief:create", "--format=json", "--out=%USERPROFILE%/notes")
    assert (world.root / "notes.xbrief.json").exists()


def test_an_old_tree_is_told_how_to_go_on(empty, clock):
    empty.put("vbrief/proposed/2026-01-01-a.vbrief.json", {"vBRIEFInfo": {"version": "0.5"}, "plan": brief()["plan"]})
    empty.put("vbrief/plan.vbrief.json", brief())
    empty.put(f"vbrief/{DEFINITION}.vbrief.json", brief(updated="2026-06-01T00:00:00Z", policy={"wipCap": 3}))
    assert "plan.vbrief.json is not adopted" in empty.ok("init").err
    assert "migrate:xbrief" in empty.run("xbrief:validate").out
    empty.ok("ledger:rebuild", "--as-of=2026-02-01", "--out=../then")
    assert (empty.root.parent / f"then/vbrief/{DEFINITION}.vbrief.json").exists()
    assert [empty.json("migrate:category-b")["changed"] for _ in "12"] == [True, False]
    assert [empty.json("policy:show", "--field=wipCap")[key] for key in ("current", "source")] == [3, "typed"]
    empty.edit(DEFINITION, policy={})
    assert empty.refused("migrate:category-b", exit_code=2)["code"] == "two-policies"


def test_the_specification_is_exported_with_its_nested_items(world):
    items = [{"title": "Phase", "status": "pending", "items": [{"title": "Knead", "status": "pending"}]}]
    data = brief("Bakery", "approved")
    data["plan"]["items"] = items
    world.put("xbrief/specification.xbrief.json", data)
    assert "Knead" in world.ok("project:export-spec").out
    world.ok("project:export-spec", "out.md", "--item-depth=1")
    assert "Knead" not in (world.root / "out.md").read_text("utf-8")
    assert world.refused("project:export-spec", "out.md")["code"] == "in-the-way"


_COMMAND = (
    r"\b(?:task|deft|directive) ([a-z][a-z-]*(?::[a-z0-9-]+)+|check|doctor|init|update)(?![:\w*-])"
    r"((?:(?! task | deft )[^`#\n])*)"
)
_OF_OTHER_PROGRAMS = "--branch --git-common-dir --short --event"
"""The first three are git's, and the last is the hook's."""
_APPROVAL = ("--plan-ref", "--approver", "--approval-phrase", "--pr-number", "--head-sha")


@needs_data
def test_each_verb_and_flag_of_the_main_spec_is_offered_or_listed_with_a_reason(world):
    spec = (DATA.parent / "spec/lifecycle-commands.md").read_text("utf-8")
    page = (REPOSITORY / "docs/compatibility.md").read_text("utf-8").partition("## Not offered")[2]
    rows = [row.split("|")[1:3] for row in page.splitlines() if row.startswith("| `")]
    excused = [name for names, reason in rows if len(reason) > 20 for name in re.findall(r"`([^`]+)`", names)]
    flags = {
        name: {e for p in verb_named(name).params for e in (*p.opts, *p.secondary_opts)} | {"--help"} for name in VERBS
    }
    # This verb takes its flags from the kind of event, so they are tried.
    world.ok(
        "lifecycle:event",
        "emit",
        "plan:approved",
        *chain(*zip(_APPROVAL, ("a", "ann", "yes", "7", "1" * 40), strict=True)),
    )
    flags["lifecycle:event"] |= set(_APPROVAL)
    flags |= {alias: flags[name] for alias, name in ALIASES.items()}

    def is_excused(name):
        return any(fnmatchcase(name, each) for each in excused)

    missing, seen = set(), set()
    for verb, rest in re.findall(_COMMAND, spec):
        named = set(re.findall(r"--[a-z][a-z-]*", rest))
        seen.add(verb)
        if not is_excused(verb):
            missing |= (
                {f"{verb} {each}" for each in named - flags[verb] if not is_excused(f"{verb} {each}")}
                if verb in flags
                else {verb}
            )
    anywhere = set().union(*flags.values(), (each.rpartition(" ")[2] for each in excused))
    missing |= set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", spec)) - anywhere - set(_OF_OTHER_PROGRAMS.split())
    assert (sorted(missing), len(seen) > 100) == ([], True)
    fields = set(re.findall(r"plan\.policy\.(\w+)", spec))
    assert fields - DEFAULTS.keys() == set()
