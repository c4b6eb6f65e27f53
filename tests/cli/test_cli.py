"""The contract that every verb keeps."""

import json
import shlex
import sys
from contextlib import chdir

import click
import pytest

from tests.support.loading import HEAVY, imports
from tests.support.world import posix_only
from xledger.commands.catalog import ALIASES, VERBS
from xledger.commands.cli.main import xledger


def test_a_transition_loads_only_what_it_needs(repo):
    name = repo.create("A", "It works")
    for verb in ("scope:promote", "scope:activate"):
        loaded = imports(repo, verb, name)
        assert not HEAVY & loaded
        own = {"xledger.commands.cli.verbs.scope", f"xledger.commands.cli.verbs.{verb.replace(':', '.')}"}
        assert {module for module in loaded if module.startswith("xledger.commands.cli.verbs.")} == own
        assert [module for module in loaded if ".review" in module or ".handoff" in module] == []


@pytest.mark.parametrize("verb", VERBS)
def test_every_verb_keeps_the_contract(world, verb):
    command = xledger.get_command(None, verb)
    shown = world.ok(verb, "--help").out
    assert command.help
    assert {"--json", "--project-root"} <= {flag for param in command.params for flag in param.opts}
    assert all(param.help for param in command.params if isinstance(param, click.Option))
    with chdir(world.root):
        example = shlex.split(shown.partition(f"Example:\n    xledger {verb}")[2])
        for word in example:
            if word.endswith((".json", ".jsonl")):
                world.put(word, "{}")
        command.make_context(verb, example).close()
    error = world.refused(verb, "--no-such-flag", exit_code=64 if verb == "drive" else 2)
    assert list(error) == ["code", "message", "fix"]


def test_a_mistyped_verb_gets_a_suggestion(empty):
    for typed in ("scope:promot", "promote"):
        assert "scope:promote" in empty.refused(typed, exit_code=2)["fix"]


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "cp437"])
def test_a_console_that_is_not_utf_8(world, encoding):
    title = "é → 漢 😀"
    name = world.create(title)
    for args in (["scope:list"], ["scope:show", name], ["lifecycle:stats"]):
        assert world.spawn(*args, env={"PYTHONIOENCODING": encoding}).code == 0
    assert json.loads(world.spawn("scope:list", "--json", env={"PYTHONIOENCODING": encoding}).out)[0]["title"] == title


@posix_only
def test_an_argument_that_is_not_text(world):
    result = world.spawn("scope:create", "--title", b"\xff")
    assert (result.code, "Traceback" in result.err) == (2, False)


@posix_only
def test_a_closed_pipe_is_quiet(world):
    world.create("A")
    with world.start("scope:list") as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_the_version(empty):
    assert empty.ok("--version").out.startswith("xledger, version 0.")


def test_the_help_fits_one_screen(empty):
    lines = empty.ok("--help").out.splitlines()
    assert (len(lines) <= 30, max(map(len, lines)) <= 80) == (True, True)
    assert [each["verb"] for each in empty.json("verbs")] == list(VERBS)


@pytest.mark.parametrize(
    "verb", ["scm:issue:edit", "check:framework-source", "release-publish", "triage:smoketest", "swarm:routing-set"]
)
def test_an_upstream_verb_says_so(empty, verb):
    assert empty.refused(verb, exit_code=2)["code"] == "verb-not-offered"


def test_completion(world):
    name = world.create("Rate-limit logins")
    for words, expected in (("scope:prom", "scope:promote"), ("scope:promote logi", name)):
        variables = {
            "_XLEDGER_COMPLETE": "bash_complete",
            "COMP_WORDS": f"xledger {words}",
            "COMP_CWORD": str(len(words.split())),
        }
        assert world.spawn(env=variables).out == f"plain,{expected}\n"


def test_the_block_for_agents_is_added_once(empty):
    path = empty.put("AGENTS.md", "Mine\r\n")
    assert "--agents-md" in empty.ok("init").out
    for _ in "12":
        block = empty.json("init", "--agents-md")["agents_md"]
    assert path.read_bytes().decode() == f"Mine\n\n{block}".replace("\n", "\r\n")


def test_a_projects_own_packages_do_not_get_in_the_way(empty):
    for package in ("commands", "migrations", "ledger", "projections"):
        empty.put(f"{package}/__init__.py", "raise SystemExit(9)")
    assert empty.spawn("init", env={"PYTHONPATH": "."}).code == 0
    assert empty.spawn("scope:create", "--title=A", program=(sys.executable, "-m", "xledger")).code == 0


@pytest.mark.parametrize(
    ("args", "extra"), [(["mcp"], "mcp"), (["cache:fetch-all", "--repo=a/b"], "github"), (["ledger:sync"], "postgres")]
)
def test_a_missing_extra_says_what_to_install(world, monkeypatch, args, extra):
    monkeypatch.setenv("XLEDGER_HUB", "postgresql://127.0.0.1/none")
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    assert f"[{extra}]" in world.refused(*args, exit_code=2)["fix"]


@pytest.mark.parametrize(("alias", "verb"), ALIASES.items())
def test_an_alias_is_its_verb(empty, alias, verb):
    assert f"xledger {verb}" in empty.ok(alias, "--help").out


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("help", "--help"), ("help next", "next --help"), ("version", "--version"), ("--json verbs", "verbs --json")],
)
def test_what_newcomers_type(empty, typed, meant):
    assert empty.ok(*typed.split()) == empty.ok(*meant.split())


def test_a_usage_error_names_the_verbs_own_help(world):
    for args in (["scope:promote"], ["board", "--limit=x"]):
        assert world.refused(*args, exit_code=2)["fix"] == f"xledger {args[0]} --help"
    assert world.refused("scope", "promote", exit_code=2)["fix"] == "Did you mean scope:promote?"


@posix_only
def test_a_link_in_place_of_a_log_is_named(world):
    (world.root / "meta").mkdir()
    (world.root / "meta/policy-changes.log").symlink_to(world.put("other", ""))
    assert "meta/policy-changes.log" in world.refused("policy:set", "wipCap", "3", exit_code=2)["message"]


def test_an_interrupted_export_leaves_no_file(world, monkeypatch):
    def interrupt(event):
        raise KeyboardInterrupt

    monkeypatch.setattr("xledger.ledger.store.event_files.line_of", interrupt)
    before = world.tree()
    assert (world.run("ledger:export", "events.jsonl").code, world.tree()) == (130, before)
