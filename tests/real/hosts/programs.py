"""How each host is started, and how it spells the tool calls that the tests make."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from tests.real.hosts.model import Call
from tests.support.world import REPOSITORY, Result

BIN = REPOSITORY / ".tools" / "hosts" / "node_modules" / ".bin"
FAKE_KEY = "not-a-key"
PATIENCE = 120


class Host:
    """One user's installation of a host, with a home folder of its own."""

    name = ""
    resume_flags = ("--continue",)
    compact_command = "/compact"

    def __init__(self, model, home):
        self.model, self.home = model, Path(home)
        (self.home / "tmp").mkdir(parents=True, exist_ok=True)
        folders = [Path(sys.executable).parent, BIN, Path(shutil.which("node")).parent, "/usr/bin", "/bin"]
        self.environment = {
            "PATH": os.pathsep.join(map(str, folders)),
            "HOME": str(self.home),
            "TMPDIR": str(self.home / "tmp"),
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
        } | self.variables()
        self.put(".profile", f"export PATH={self.environment['PATH']}\n")  # a login shell resets it
        self.put(".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")

    def put(self, path, content):
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(content if isinstance(content, str) else json.dumps(content))

    def trust(self, world):
        """What the user answers when the host first meets the project."""

    def start(self, world, *argv, env=None, stdin=subprocess.DEVNULL):
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(argv, cwd=world.root, env=self.environment | (env or {}), text=True, **pipes)

    def command(self, world, *argv, **options):
        """Run any program as this user would."""
        with self.start(world, *argv, **options) as process:
            try:
                out, err = process.communicate(timeout=PATIENCE)
            finally:
                process.kill()
        return Result(process.returncode, out, err)

    def play(self, world, script, *flags, **options):
        """Run one headless session that plays the script."""
        result = self.command(world, *self.argv(self.cue(script), *flags), **options)
        if self.model.failures:
            raise self.model.failures[0]
        assert result.code == 0, result
        assert script.__name__ in self.model.finished, result
        return result

    def kill(self, process, signal):
        """Signal a host and all that it has started, as a terminal does when it is closed."""
        family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
        for each in family:
            with suppress(psutil.Error):
                each.send_signal(signal)
        psutil.wait_procs(family, timeout=PATIENCE)

    def subagent(self, script, **more):
        shown = yield self.spawn(self.cue(script), **more)
        assert script.__name__ in self.model.finished, shown

    def cue(self, script):
        return self.model.on(f"[[{script.__name__} {os.urandom(4).hex()}]]", script)


class Claude(Host):
    name = "claude"
    terminal_argv = (
        "claude",
        "--permission-mode=acceptEdits",
        "--allowedTools=Bash,Write,Agent,EnterWorktree,mcp__xledger",
    )
    ready_sign = "accept edits on"

    def variables(self):
        quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
        return {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": FAKE_KEY, **quiet}

    def trust(self, world):
        projects = {str(world.root): {"hasTrustDialogAccepted": True}}
        answers = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [FAKE_KEY]}}
        self.put(".claude.json", answers | {"projects": projects})
        self.put(".claude/settings.json", {"enableAllProjectMcpServers": True})

    def argv(self, prompt, *flags):
        return [*self.terminal_argv, "-p", prompt, *flags]

    def shell(self, command):
        return Call("Bash", {"command": command})

    def write(self, path, text="x = 1\n"):
        return Call("Write", {"file_path": str(path), "content": text})

    def mcp(self, tool, **inputs):
        return Call(f"mcp__xledger__{tool}", inputs)

    def spawn(self, prompt, **more):
        given = {"description": "Help", "prompt": prompt, "subagent_type": "general-purpose"}
        return Call("Agent", given | {"run_in_background": False} | more)


class Codex(Host):
    name = "codex"
    resume_flags = ("resume", "--last")
    terminal_argv = ("codex",)
    ready_sign = "Ask Codex"

    def __init__(self, model, home):
        super().__init__(model, home)
        self.put(".codex/config.toml", _CODEX_CONFIG.format(url=model.url))

    def variables(self):
        return {"SCRIPTED_KEY": FAKE_KEY}

    def configure(self, text):
        with open(self.home / ".codex/config.toml", "a") as file:
            file.write(f"\n{text}\n")

    def trust(self, world):
        self.configure(f'[projects."{world.root}"]\ntrust_level = "trusted"')
        # The folder is the one that `init --hooks` advises. Without the exclusion, all of /tmp would be writable.
        self.configure(
            f'[sandbox_workspace_write]\nexclude_slash_tmp = true\nwritable_roots = ["{world.database.parent}"]'
        )
        self.configure('[mcp_servers.xledger]\ncommand = "xledger"\ndefault_tools_approval_mode = "approve"')
        for hook in self._hooks(world):
            self.configure(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"')

    def _hooks(self, world):
        """As Codex itself lists them when it asks the user for trust."""
        calls = {
            "initialize": {"clientInfo": {"name": "tests", "version": "1"}},
            "hooks/list": {"cwds": [str(world.root)]},
        }
        with self.start(world, "codex", "app-server", stdin=subprocess.PIPE) as server:
            for method, params in calls.items():
                print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
                reply = next(each for each in map(json.loads, server.stdout) if each.get("id") == method)
            server.communicate(timeout=PATIENCE)
        return reply["result"]["data"][0]["hooks"]

    def argv(self, prompt, *flags):
        return ["codex", "exec", "--json", *flags, prompt]

    def shell(self, command):
        return self._script(f"tools.exec_command({json.dumps({'cmd': command, 'yield_time_ms': 30000})})")

    def write(self, path, text="x = 1\n"):
        lines = "".join(f"+{line}\n" for line in text.splitlines())
        patch = f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch"
        return self._script(f"tools.apply_patch({json.dumps(patch)})")

    def mcp(self, tool, **inputs):
        return self._script(f"tools.mcp__xledger__{tool}({json.dumps(inputs)})")

    def spawn(self, prompt):
        return Call("spawn_agent", {"task_name": "helper", "message": prompt, "fork_turns": "none"}, "collaboration")

    def subagent(self, script):
        yield self.spawn(self.cue(script))
        shown = yield Call("wait_agent", {"timeout_ms": PATIENCE * 1000}, "collaboration")
        assert script.__name__ in self.model.finished, shown

    def _script(self, call):
        return Call("exec", f'// @exec: {{"yield_time_ms": 60000}}\ntext(await {call})')


_CODEX_CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false
sandbox_mode = "workspace-write"
analytics.enabled = false
feedback.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""


class Copilot(Host):
    name = "copilot"
    terminal_argv = ("copilot", "--allow-all-paths")
    ready_sign = "commands"

    def variables(self):
        provider = {"BASE_URL": self.model.url, "TYPE": "anthropic", "API_KEY": FAKE_KEY}
        switches = {"MODEL": "claude-sonnet-4.5", "OFFLINE": "true", "AUTO_UPDATE": "false", "ALLOW_ALL": "true"}
        switches |= {f"PROVIDER_{name}": value for name, value in provider.items()}
        # It unpacks itself into its cache, which the tests of one process can share.
        return {"XDG_CACHE_HOME": str(self.home.parents[1] / "cache")} | {
            f"COPILOT_{name}": value for name, value in switches.items()
        }

    def argv(self, prompt, *flags):
        return [*self.terminal_argv, "-p", prompt, *flags]

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def write(self, path, text="x = 1\n"):
        return Call("create", {"path": str(path), "file_text": text})

    def mcp(self, tool, **inputs):
        return Call(f"xledger-{tool}", inputs)

    def spawn(self, prompt):
        return Call(
            "task", {"description": "Help", "prompt": prompt, "agent_type": "general-purpose", "name": "helper"}
        )


class Gemini(Host):
    name = "gemini"
    resume_flags = ("--resume=latest", "--approval-mode=yolo")
    compact_command = "/compress"
    terminal_argv = ("gemini", "--approval-mode=yolo")
    ready_sign = "Type your message"

    def __init__(self, model, home):
        super().__init__(model, home)
        settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-pro"}}
        settings |= {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False}}
        self.put(".gemini/settings.json", settings)

    def variables(self):
        return {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": FAKE_KEY}

    def trust(self, world):
        self.put(".gemini/trustedFolders.json", {str(world.root): "TRUST_FOLDER"})

    def argv(self, prompt, *flags):
        return ["gemini", *(flags or ["--approval-mode=yolo"]), "-p", prompt]

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def write(self, path, text="x = 1\n"):
        return Call("write_file", {"file_path": str(path), "content": text})

    def mcp(self, tool, **inputs):
        return Call(f"mcp_xledger_{tool}", inputs)

    def spawn(self, prompt):
        return Call("invoke_agent", {"agent_name": "generalist", "prompt": prompt})


HOSTS = {each.name: each for each in (Claude, Codex, Copilot, Gemini)}
