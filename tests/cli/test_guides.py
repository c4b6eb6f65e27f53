"""The example that each guide starts with. A test prepares only what its guide tells the reader to have."""

import os
import re
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from tests.support.readme import play, python_examples, read
from tests.support.serving import serving
from tests.support.world import XLEDGER, Result, World

GUIDES = re.findall(r"^\| \[.*\]\(docs/([\w-]+)\.md\) \|", read("README.md"), re.MULTILINE)


@pytest.fixture(autouse=True)
def reader(tmp_path, monkeypatch):
    """Someone with xledger on their PATH, a name in git, and an empty home."""
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(Path(XLEDGER).parent), prepend=os.pathsep)
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'user.name=You' 'user.email=you@example.invalid'")


@pytest.fixture
def terminal(person, monkeypatch):
    """A person, whose terminal echoes what they type."""
    monkeypatch.setattr("xledger.commands.adapters.terminal._typed", lambda: print("mint", file=sys.stderr) or "mint")


def test_start(empty, clock):
    empty.git("init")
    play(empty, "docs/start.md", World.run)


def test_planning(repo, clock):
    repo.put("checkout.md", read("examples/checkout.md"))
    play(repo, "docs/planning.md", World.run)


def test_page(world, clock):
    def run(world, verb, *words):
        if verb != "serve":
            return world.run(verb, *words)
        with serving(world, *words) as server:
            assert server.request("/")[0] == 200
        return Result(0, server.first_line, "")

    play(world, "docs/page.md", run)


def test_scopes(world, clock):
    play(world, "docs/scopes.md", World.run)


def test_proof(repo, clock):
    play(repo, "docs/proof.md", World.run)


def test_hosts(repo):
    play(repo, "docs/hosts.md", World.run)


def test_agents(repo, clock):
    def run(world, *words):
        result = world.run(*words)
        return Result(result.code, *(text.replace(str(repo.root.parent), "/src") for text in (result.out, result.err)))

    play(repo, "docs/agents.md", run)


def test_reviews(repo, clock):
    play(repo, "docs/reviews.md", World.run)


def test_importing(empty, clock):
    play(empty, "docs/importing.md", World.run)


def test_project_checks(repo, clock, terminal):
    play(repo, "docs/project-checks.md", World.run)


def test_swarms(hosted, clock, terminal):
    play(hosted, "docs/swarms.md", World.run)


def test_delivery(hosted, clock):
    play(hosted, "docs/delivery.md", World.run)


def test_triage(world, clock):
    play(world, "docs/triage.md", World.run)


def test_roadmaps(world, clock):
    play(world, "docs/roadmaps.md", World.run)


def test_teams(tmp_path, clock, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", clock.now.isoformat())
    world = World(tmp_path / "shop")
    world.git("init")
    world.ok("init")
    play(world, "docs/teams.md", World.run)


def test_authority(repo, clock, terminal):
    play(repo, "docs/authority.md", World.run)


def test_auditing(world, clock):
    play(world, "docs/auditing.md", World.run)


def test_python(world, capsys):
    with chdir(world.root):
        for example in python_examples("docs/python.md"):
            exec(example, {})
    [scope] = world.json("scope:list", "--status=completed")
    shown = capsys.readouterr().out
    promised = re.findall(r"print\(.*\)  # (.*)", read("docs/python.md"))
    assert shown.splitlines()[:2] == promised
    assert f"{scope['name']} release-bot\n{scope['name']} [('release-bot', 6)]" in shown


def test_ci(repo, clock):
    play(repo, "docs/ci.md", World.run)


def test_every_guide_starts_with_an_example_and_has_a_test():
    assert GUIDES
    for guide in GUIDES:
        before = re.match(r"(.*?)^```(?:console\n\$ |python\n)", read(f"docs/{guide}.md"), re.MULTILINE | re.DOTALL)
        assert before, f"{guide}.md has no example"
        prose = re.sub(r"^```.*?^```", "", before[1], flags=re.MULTILINE | re.DOTALL)
        assert re.findall(r"^##+ (?!An example$).*|^\|.*", prose, re.MULTILINE) == [], f"{guide}.md starts with rules"
        assert f"test_{guide.replace('-', '_')}" in globals(), f"{guide}.md has no test"


@pytest.mark.parametrize(
    "page",
    [
        "$ echo Hello\nGoodbye\n",
        "$ echo Hello\n",
        "$ echo Hello\nHello\nGoodbye\n",
        "$ echo 'id v7xwmz and more'\nid q6rkhh\n",
        "$ xledger scope:show nothing\n...\n",
        "$ xledger scope:show nothing\n...\n$ echo $?\n0\n",
    ],
    ids=["other words", "a line more", "a line less", "more than an id", "a failure", "another exit code"],
)
def test_an_example_that_is_wrong_fails(world, page):
    with pytest.raises(AssertionError):
        play(world, world.put("page.md", page), World.run)
