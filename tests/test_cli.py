"""The contract that every verb keeps."""

import json
import shlex
import sys
from contextlib import chdir

import click
import pytest

from commands.catalog import MODULE_OF
from commands.cli import xledger
from tests.world import posix_only

HEAVY = {"alembic", "pydantic", "rich", "sqlalchemy", "pathlib", "subprocess", "tempfile", "shutil", "difflib"}


def imports(world, *args, entry="xledger", stdin=b""):
    """The modules that a command loads beyond those of a bare interpreter."""
    script = (
        "import atexit, sys; before = set(sys.modules);"
        "atexit.register(lambda: print(*set(sys.modules) - before, file=sys.stderr));"
        f"from commands import launch; launch.{entry}()"
    )
    result = world.spawn(*args, program=(sys.executable, "-c", script), stdin=stdin)
    assert result.code == 0, result
    return set(result.err.split())


def test_a_transition_loads_only_what_it_needs(repo):
    name = repo.create("A", "It works")
    for verb in ("scope:promote", "scope:activate"):
        loaded = imports(repo, verb, name)
        assert not HEAVY & loaded
        assert [module for module in loaded if module.startswith("commands.verbs.")] == ["commands.verbs.transitions"]


@pytest.mark.parametrize("verb", MODULE_OF)
def test_every_verb_keeps_the_contract(world, verb):
    command = xledger.get_command(None, verb)
    shown = world.ok(verb, "--help").out
    assert command.help
    assert {"--json", "--project-root"} <= {flag for param in command.params for flag in param.opts}
    assert all(param.help for param in command.params if isinstance(param, click.Option))
    with chdir(world.root):
        example = shlex.split(shown.partition(f"Example:\n    xledger {verb}")[2])
        for word in example:
            if word.endswith(".json"):
                world.put(word, "{}")
        command.make_context(verb, example).close()
    error = world.refused(verb, "--no-such-flag", exit_code=64 if verb == "drive" else 2)
    assert list(error) == ["code", "message", "fix"]


def test_a_mistyped_verb_gets_a_suggestion(empty):
    for typed in ("scope:promot", "promote"):
        assert "scope:promote" in empty.refused(typed, exit_code=2)["fix"]


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "cp437"])
def test_case_24_a_console_that_is_not_utf_8(world, encoding):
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
