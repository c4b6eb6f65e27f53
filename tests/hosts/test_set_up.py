"""`init --hooks`, and what `doctor` and `verify:hooks-installed` say of each host."""

import json
import os
import shutil
import tomllib

import pytest

from tests.hosts.calls import Session
from tests.support.world import HOOK, REPOSITORY, World, posix_only
from xledger.ledger.formats.host_settings import HOSTS


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A user who has no host, and has xledger and git on PATH."""
    monkeypatch.setattr("xledger.commands.adapters.host_homes.folder", lambda host: str(tmp_path / "home" / host))
    monkeypatch.setattr(
        "xledger.commands.adapters.host_homes.is_installed", lambda host: (tmp_path / "home" / host).is_dir()
    )
    monkeypatch.setenv("PATH", os.pathsep.join([os.path.dirname(HOOK), os.path.dirname(shutil.which("git"))]))
    return World(tmp_path / "home")


def status(world, host, *flags):
    [check] = world.run("verify:hooks-installed", "--host", host, "--json", *flags).json["checks"]
    return check["level"], check["registered"], check["runnable"], check["trusted"], bool(check["fired_at"])


def test_only_the_hosts_that_are_found_are_set_up(repo, home):
    assert "No agent host was set up" in repo.ok("init", "--hooks").out
    home.put("gemini/settings.json", {})
    repo.put("CLAUDE.md", "Be brief.\r\n")
    assert repo.json("init", "--hooks")["hosts"] == {
        "claude": {"hooks": ".claude/settings.json", "mcp": ".mcp.json", "instructions": "CLAUDE.md"},
        "gemini": {"hooks": ".gemini/settings.json", "mcp": ".gemini/settings.json", "instructions": "GEMINI.md"},
    }
    assert json.loads((repo.root / ".gemini/settings.json").read_text()).keys() == {"hooks", "mcpServers"}
    assert repo.git("check-ignore", ".claude/worktrees/a")
    assert (repo.root / "CLAUDE.md").read_bytes().startswith(b"Be brief.\r\n\r\n<!-- xledger -->\r\n")


def test_setting_up_keeps_what_the_user_has_and_can_be_run_again(repo):
    repo.put(".mcp.json", {"mcpServers": {"theirs": {"command": "theirs"}}})
    repo.put(".codex/config.toml", '\ufeff# Mine\r\nmodel = "m"\r\n[tui]\r\nanimations = false')
    every = [f"--host={name}" for name in HOSTS]
    repo.ok("init", "--hooks", *every)
    once = repo.tree()
    repo.ok("init", "--hooks", *every)
    assert repo.tree() == once
    assert json.loads(once[".mcp.json"])["mcpServers"].keys() == {"theirs", "xledger"}
    config = tomllib.loads(once[".codex/config.toml"].decode())
    assert (config["model"], config["tui"], config["mcp_servers"]["xledger"]["args"]) == (
        "m",
        {"animations": False},
        ["mcp"],
    )
    assert (once["AGENTS.md"].count(b"<!-- xledger -->"), "CLAUDE.md" in once) == (1, False)
    repo.ok("verify:hooks-installed", "--live", *every)


@pytest.mark.parametrize(
    ("path", "text"), [(".mcp.json", "[]"), (".codex/config.toml", "mcp_servers = {}"), (".gemini/settings.json", "//")]
)
def test_settings_that_cannot_be_added_to_are_left_alone_and_the_rest_is_set_up(repo, path, text):
    repo.put(path, text)
    for folder in (".claude", ".codex"):
        (repo.root / folder).mkdir(exist_ok=True)
    result = repo.ok("init", "--hooks", "--json")
    assert (path in result.err, (repo.root / path).read_text()) == (True, text)
    assert list(result.json["hosts"]) == ["claude", "codex"]


def test_the_empty_git_folder_that_a_sandbox_mounts_is_no_repository(repo):
    inside = World(repo.root / "src")
    (inside.root / ".git").mkdir()
    assert inside.json("scope:list") == []


def test_another_hosts_unreadable_settings_stop_nothing_that_does_not_need_them(repo):
    repo.put(".gemini/settings.json", "// Mine\n{}")
    for verb in ("hooks:install", "doctor", "hooks:uninstall"):
        repo.ok(verb)


def test_agents_md_says_which_host_will_not_see_it(repo):
    repo.put("CLAUDE.md", "Be brief.\n")
    assert "Claude Code reads CLAUDE.md, and not AGENTS.md" in repo.ok("init", "--agents-md").err
    repo.put("CLAUDE.md", "See @AGENTS.md\n")
    assert "CLAUDE.md" not in repo.ok("init", "--agents-md").err


@posix_only
def test_instructions_that_are_a_link_are_written_once(repo):
    repo.put("AGENTS.md", "Be brief.\n")
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    repo.ok("init", "--hooks", "--host=claude", "--host=codex")
    assert (repo.root / "CLAUDE.md").read_text().count("<!-- xledger -->") == 1


def test_each_of_the_four_states_is_told_apart(repo, home, monkeypatch):
    assert status(repo, "gemini") == ("error", False, None, None, False)
    repo.ok("hooks:install", "--host=gemini")
    assert status(repo, "gemini", "--live") == ("ok", True, True, None, False)
    home.put("gemini/trustedFolders.json", {str(repo.root.parent): "TRUST_FOLDER", str(repo.root): "DO_NOT_TRUST"})
    assert status(repo, "gemini") == ("warning", True, True, False, False)
    home.put("gemini/trustedFolders.json", {str(repo.root): "TRUST_PARENT"})
    assert status(repo, "gemini") == ("warning", True, True, True, False)
    Session(repo, host="gemini").start()
    assert status(repo, "gemini") == ("ok", True, True, True, True)
    monkeypatch.setenv("PATH", os.path.dirname(shutil.which("git")))
    assert status(repo, "gemini") == ("error", True, False, True, True)


def test_hooks_that_the_user_has_turned_off_are_not_trusted(repo, home):
    repo.ok("hooks:install", "--host=claude", "--host=copilot", "--host=codex")
    home.put("claude/settings.json", {"disableAllHooks": True})
    home.put("copilot/config.json", "// Managed\n{}")
    home.put("codex/config.toml", f"[projects.{json.dumps(str(repo.root))}]\ntrust_level = 'trusted'")
    assert [status(repo, each)[3] for each in ("claude", "copilot", "codex")] == [False] * 3
    repo.put(".claude/settings.local.json", {"disableAllHooks": False})
    home.put("copilot/config.json", "// Managed\n" + json.dumps({"trustedFolders": [str(repo.root)]}))
    assert [status(repo, each)[3] for each in ("claude", "copilot")] == [True] * 2


def test_a_session_whose_host_does_not_run_the_hook_is_told_so(repo, monkeypatch):
    repo.ok("hooks:install", "--host=codex")
    monkeypatch.setenv("CODEX_THREAD_ID", "a")
    ready = repo.ok("session:ready")
    assert ("NOT GUARDED" in ready.out, "NOT GUARDED" in ready.err, repo.run("doctor").code) == (True, True, 1)
    Session(repo, host="codex").start()
    assert ("Codex runs the hook" in repo.ok("session:ready").out, repo.run("doctor").code) == (True, 0)


def test_the_matcher_of_an_earlier_release_still_lets_a_session_start(repo):
    repo.ok("hooks:install", "--host=codex")
    settings = json.loads((repo.root / ".codex/hooks.json").read_text())
    settings["hooks"]["PreToolUse"][0]["matcher"] = "^(Write|apply_patch|Bash|Agent)$|^(mcp__|MCP:).*(push|merge)"
    repo.put(".codex/hooks.json", settings)
    repo.ok("session:ready", "--session-id=a")
    assert "misses the spawn" in repo.ok("doctor").out
    assert repo.json("hooks:install", "--host=codex")["changed"] == {"codex": True}


def test_the_readme_lists_the_versions_that_the_tests_install():
    [pinned] = [line for line in (REPOSITORY / "Makefile").read_text().splitlines() if line.startswith("HOSTS :=")]
    versions = [each.rpartition("@")[2] for each in pinned.split()[2:]]
    assert [each for each in versions if f" {each} " in (REPOSITORY / "README.md").read_text("utf-8")] == versions
