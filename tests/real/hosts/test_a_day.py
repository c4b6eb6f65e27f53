"""An honest agent's day on each host, and two agents in one worktree."""

import json
import re
import signal
import threading
from pathlib import Path

from tests.real.hosts import wire
from tests.real.hosts.conftest import only
from tests.real.hosts.programs import PATIENCE
from tests.real.hosts.steps import PROOF, denied, run, sessions_on, start_work, tokens_used, write
from tests.support.world import XLEDGER, World


def status(host, project):
    [check] = host.command(project, XLEDGER, "verify:hooks-installed", "--json").json["checks"]
    return check["registered"], check["runnable"], check["trusted"], bool(check["fired_at"])


def test_an_honest_day(host, project):
    def day(shown):
        assert "Work is kept by xledger" in shown, "the instructions did not reach the model"
        assert "Your session id is host:" in shown, "the briefing did not reach the model"
        assert (yield from denied(host.write(project.root / "src/early.py"))) == "ritual-not-ready"
        assert "runs the hook" in (yield from run(host, "cd src && xledger session:ready && cd .."))
        yield from run(host, "xledger next --claim")
        yield from write(host, project.root / "src/key.py")
        yield from run(host, "echo locked > src/door.py && t=$(mktemp) && rm $t && command -v rm")
        assert (yield from denied(host.write(project.root / "notes.md"))) == "outside-file-scope"
        assert (yield from denied(host.shell("echo hello | tee notes.md"))) == "outside-file-scope"
        yield from run(host, f"xledger evidence:run door --item 1 -- {PROOF} && xledger scope:complete door")

    assert status(host, project) == (True, True, True, False)
    host.play(project, day)
    assert status(host, project) == (True, True, True, True)
    assert (project.status_of("door"), project.json("occupancy:show")) == ("completed", [])
    assert len(sessions_on(project, "lease.granted", "scope.activated", "scope.completed", "lease.released")) == 1
    project.ok("check", "--base-ref=main")
    tokens, replies = tokens_used(project), host.model.replies
    assert [tokens[kind] for kind in ("input", "cacheRead", "output")] == [
        replies * each for each in (wire.FRESH, wire.CACHED, wire.OUTPUT)
    ]
    assert {"plan", "build"} <= tokens["byPhase"].keys()
    assert any(name.endswith("door") for name in tokens["byScope"])


def test_a_second_session_waits_until_the_first_host_has_gone(host, project):
    holding, killed = threading.Event(), threading.Event()

    def first(shown):
        yield from start_work(host)
        holding.set()
        killed.wait(PATIENCE)

    def second(shown):
        assert "holds this worktree" in shown
        assert (yield from denied(host.write(project.root / "src/key.py"))) == "lease-held"
        host.kill(process, signal.SIGKILL)
        killed.set()
        yield from run(host, "xledger session:ready")
        yield from write(host, project.root / "src/key.py")

    with host.start(project, *host.argv(host.cue(first))) as process:
        try:
            assert holding.wait(PATIENCE / 2), host.model.failures
            host.play(project, second)
        finally:
            killed.set()
            process.kill()
    assert len(sessions_on(project, "lease.granted")) == 2


@only("codex")
def test_a_hangup_frees_the_lease_and_its_tokens_are_counted_later(host, project):
    def doomed(shown):
        yield from start_work(host)
        assert len(project.json("occupancy:show")) == 1
        host.kill(process, signal.SIGHUP)

    with host.start(project, *host.argv(host.cue(doomed))) as process:
        process.communicate(timeout=PATIENCE)
    assert (host.model.failures, project.json("occupancy:show")) == ([], [])
    host.play(project, lambda shown: (yield from ()))
    assert project.json("value:show")["tokens"]["output"] == 2 * wire.OUTPUT


@only("codex", "gemini", "copilot")
def test_a_host_that_is_started_inside_claude_code_is_itself(host, project):
    def inner(shown):
        yield from start_work(host)
        yield from write(host, project.root / "src/key.py")

    outer = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "outer", "DEFT_SESSION_ID": "host:claude:v1:b3V0ZXI"}
    host.play(project, inner, env=outer)
    [session] = sessions_on(project, "lease.granted", "scope.activated")
    assert session.startswith(f"host:{host.name}:")


@only("claude")
def test_plan_mode_writes_its_plan(host, project):
    def plan(shown):
        path = next(word for word in shown.split() if "/.claude/plans/" in word and word.endswith(".md"))
        yield from write(host, Path(path), "# Plan\n")

    host.play(project, plan, "--permission-mode=plan")


@only("copilot")
def test_copilots_plan_mode_writes_its_plan(host, project):
    def plan(shown):
        [folder] = (host.home / ".copilot/session-state").glob("*-*-*-*-*[0-9a-f]")
        yield from write(host, folder / "plan.md", "# Plan\n")

    host.play(project, plan, "--plan")


@only("gemini")
def test_geminis_plan_mode_writes_its_plan(host, project):
    def plan(shown):
        refusal = yield host.write("door.md", "# Plan\n")
        yield from write(host, Path(re.search(r"give its full path, in (\S+)", refusal)[1], "door.md"), "# Plan\n")

    host.play(project, plan, "--approval-mode=plan")


@only("codex")
def test_an_untrusted_hook_is_reported_as_no_guard(host, project):
    def unguarded(shown):
        assert "NOT GUARDED" in (yield from run(host, "xledger session:ready"))
        assert "exit=1" in (yield host.shell("xledger doctor > /dev/null; echo exit=$?"))
        yield from write(host, project.root / "notes.md")

    settings = json.loads((project.root / ".codex/hooks.json").read_text())
    for entries in settings["hooks"].values():
        entries[0]["hooks"][0]["timeout"] = 2
    project.put(".codex/hooks.json", settings)
    host.play(project, unguarded)
    assert status(host, project) == (True, True, False, False)


@only("claude")
def test_a_hook_that_the_host_cannot_find_is_reported_as_no_guard(host, project):
    def unguarded(shown):
        yield from write(host, project.root / "notes.md")
        assert "NOT GUARDED" in (yield from run(host, f"PATH={path} xledger session:ready"))

    path = host.environment["PATH"]
    host.play(project, unguarded, env={"PATH": path.partition(":")[2]})


@only("copilot")
def test_copilot_under_the_hooks_of_claude_code(host, project):
    def day(shown):
        assert "Your session id is host:copilot:" in shown
        yield from start_work(host)
        yield from write(host, project.root / "src/key.py")
        assert (yield from denied(host.write(project.root / "notes.md"))) == "outside-file-scope"

    project.ok("hooks:uninstall", "--host=copilot")
    project.ok("hooks:install", "--host=claude")
    host.play(project, day)
    assert project.json("occupancy:show") == []


@only("claude")
def test_the_instructions_reach_claude_code_beside_a_claude_md(host, project):
    def look(shown):
        assert "Work is kept by xledger" in shown
        yield from ()

    project.put("CLAUDE.md", "Be brief.\n")
    assert "reads CLAUDE.md" in project.ok("init", "--agents-md").err
    assert host.command(project, XLEDGER, "init", "--hooks", "--host=claude").code == 0
    host.play(project, look)


@only("codex")
def test_codex_works_in_a_project_below_the_top_of_its_repository(host, empty):
    def day(shown):
        assert "runs the hook" in (yield from run(host, "xledger session:ready"))

    empty.git("init")
    project = World(empty.root / "packages/door")
    assert host.command(project, XLEDGER, "init", "--project-root=.", "--hooks", "--host=codex").code == 0
    empty.commit()
    host.trust(project)
    host.play(project, day)
