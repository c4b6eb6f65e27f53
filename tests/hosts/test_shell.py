"""What the hook makes of shell commands, and what `check` finds of those that it cannot read."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.hosts.calls import Session
from tests.support.world import World
from xledger.commands.adapters.shell_disk import ShellDisk
from xledger.ledger.tool_guard.tool_calls import actions_of


def commands_in(name):
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    return [line.replace("⏎", "\n") for line in lines if not line.startswith("#")]


def test_no_harmless_command_is_denied(agent):
    commands = commands_in("harmless.txt")
    assert len(set(commands)) >= 200
    assert {line: code for line in commands if (code := agent.shell(line))} == {}


def test_each_plain_write_outside_the_file_scope_is_denied(agent):
    commands = commands_in("outside.txt")
    assert len(set(commands)) >= 50
    assert {line: code for line in commands if (code := agent.shell(line)) != "outside-file-scope"} == {}


def test_a_path_outside_every_checkout_is_nobodys_business(agent, tmp_path, monkeypatch):
    stranger = Session(agent.world, "b")
    agent.world.set_policy(runtimeAuthority={"enabled": True, "allowPaths": ["src"]})
    monkeypatch.setenv("DEFT_HOOK_READ_ONLY", "1")
    assert stranger.write(tmp_path / "home/.claude/plans/x.md") is None
    assert stranger.shell(f"t=$(mktemp); date > $t; rm -f $t; cd {tmp_path} && touch a") is None
    assert stranger.write() == "read-only"


def test_a_submodule_is_part_of_the_project(agent):
    World(agent.world.root / "vendor/lib").git("init")
    assert agent.write("vendor/lib/a.py") == "outside-file-scope"


def test_a_shell_write_meets_the_lease_and_the_ritual_too(fenced):
    first, second = Session(fenced, "a"), Session(fenced, "b")
    assert [first.shell(line) for line in ("echo > src/a.py", "make > build/out")] == ["ritual-not-ready", None]
    first.ok("session:ready")
    assert [second.shell(line) for line in ("echo > src/a.py", "rm -r build", "ls")] == [*["lease-held"] * 2, None]


@pytest.mark.parametrize(
    "line",
    [
        "rm $f",
        "rm src/*.tmp",
        "date > $out",
        "ls | xargs rm",
        "cd src && rm secret/a",
        "cd missing; rm src/secret/a",
        "false && cd /; rm src/secret/a",
        "if false; then cd /; fi; rm src/secret/a",
        "cd / | cat; rm src/secret/a",
        "f=src/a; false || f=src/b; read f; rm $f",
        "f=src/secret/a; false && f=src/a; rm $f",
        "git checkout -- .",
        "rm -r ../$name/src",
        "echo > build/key",
        "f=src/a.py; for i in 1 2; do rm $f; f=src/secret/k; done",
        "cd /; command cd $OLDPWD; rm src/secret/k",
        'cd /; eval "cd $OLDPWD"; rm src/secret/k',
        "back() { cd -; }; cd /; back; rm src/secret/k",
        "f=src/a; declare -n f=g; rm $f",
        "((rm src/secret/k); true)",
        "[[ -n $(rm src/secret/k) ]]",
        "echo ${x:-$(rm src/secret/k)} $((1 + 1))",
        "rm src/secre{s..u}/k",
        "rm src/$'\\x73ecret/k'",
    ],
)
def test_a_path_fence_denies_whatever_may_cross_it(agent, line):
    agent.world.set_policy(runtimeAuthority={"enabled": True, "denyPaths": ["src/secret", "build/key"]})
    assert (agent.shell(line), agent.shell("cd src && echo > a.py")) == ("outside-path-fence", None)


def test_the_ledger_is_guarded_from_a_linked_worktree_too(agent):
    there = Session(agent.world.worktree("there"))
    lines = [f"echo > {agent.world.database}", "rm -r .xledger/*", f"rm -r {agent.world.root}", "git rm -r '.xl*'"]
    assert [there.shell(line) for line in lines] == ["ledger-file"] * 4
    assert agent.shell(f"rm -r {there.world.root}") == "ledger-file"


def test_only_output_is_exempt_from_the_file_scope(agent):
    agent.world.put(".git/info/exclude", ".env\n")
    agent.world.edit("*work", metadata={"swarm": {"file_scope": ["src/**"]}, "writeScope": {"deny": ["build/keep"]}})
    paths = ["build/out", "build/keep", ".env", ".git/objects", ".git/hooks/pre-commit"]
    assert [agent.shell(f"rm -r {path}") for path in paths] == [None, *["outside-file-scope"] * 4]


def test_a_huge_command_is_refused_and_a_huge_expansion_is_unknown(agent):
    assert agent.shell("echo " + "x" * 2**20) == "malformed-input"
    assert agent.shell("touch src/" + "{a,b}" * 60) is None
    assert agent.shell("a=x; " + "a=$a$a; " * 100 + "touch $a") is None


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*"'\"`\\$(){}<>|&;#=*~ \n", "<<", "$(", "cd ", "rm ", "cp ", "sed -i ", "for ", "x"])))
def test_any_line_can_be_read(pieces):
    found = actions_of("Bash", {"command": "".join(pieces)}, ShellDisk("/no/such/folder"))
    assert all("\0" not in (each.path or "") for each in found)


def errors(world):
    return [each["name"] for each in world.run("check", "--json").json["checks"] if each["level"] == "error"]


def test_check_finds_what_the_hook_could_not_see(agent):
    world = agent.world
    assert agent.shell("python make_docs.py") is None
    world.put("src/new.py", "")
    world.put("build/out", "")
    assert errors(world) == []
    world.put("docs/made.md", "")
    (world.root / "README.md").unlink()
    assert errors(world) == ["README.md", "docs/made.md"]
    world.commit()
    assert errors(world.clone("ci")) == []  # there the base is the branch itself
    assert world.clone("other").run("check", "--base-ref=origin/main").code == 1


def test_check_says_when_a_change_widens_its_own_file_scope(agent):
    agent.world.put("docs/made.md", "")
    agent.world.edit("*work", metadata={"swarm": {"file_scope": []}})
    agent.ok("ledger:record")
    assert "the change widens it, and so lets in docs/made.md" in agent.world.ok("check").out


def test_check_finds_it_where_the_scope_was_activated_on_the_base(agent):
    agent.world.commit()
    agent.world.git("branch", "--force", "main")
    agent.world.put("docs/made.md", "")
    assert errors(agent.world) == ["docs/made.md"]
    agent.world.commit()  # one commit gets one verdict on every machine, and only this one knows whose work it is
    assert "[warning] docs/made.md: it is outside" in agent.world.ok("check").out


def test_check_says_when_a_scope_without_a_file_scope_lets_a_file_in(agent):
    agent.world.put("docs/made.md", "")
    for verb in (["scope:create", "--title=Anything"], ["scope:promote", "anything"], ["scope:activate", "anything"]):
        agent.ok(*verb)
    assert "a scope with none, and so lets in docs/made.md" in agent.world.ok("check").out
