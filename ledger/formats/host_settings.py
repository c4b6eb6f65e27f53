"""Our entries in the hook settings of each agent host. Everything else in them is kept."""

import re
from collections.abc import Iterator
from contextlib import suppress

from xledger.ledger.formats import exact_json, shell
from xledger.ledger.formats.exact_json import Object, Unreadable, list_of, object_of, text_of
from xledger.ledger.named_tuple import NamedTuple

PROGRAM = "xledger-hook"
TOOL_EVENT, _START, _COMPACT, _END = _EVENTS = ("tool.before", "session.start", "session.compact", "session.end")

_SECONDS = {_END: 3}
"""Codex allows no more for the end of a session. Any other event gets 30."""


class Host(NamedTuple):
    name: str
    title: str
    path: str
    """Where the project's hooks are."""
    mcp_path: str
    event_names: str = "PreToolUse SessionStart PreCompact SessionEnd"
    shell_tool: str = "Bash"
    write_tool: str = "Write"
    spawn_tool: str = "Agent"
    instruction_files: tuple[str, ...] = ("AGENTS.md",)
    """It reads the first of these that is there, and not the others."""

    @property
    def events(self) -> dict[str, str]:
        """The host's name for each of the hook's events."""
        return dict(zip(_EVENTS, self.event_names.split(), strict=True))

    @property
    def marks(self) -> list[str]:
        """Any of these shows that the project is used with the host."""
        return [f".{self.name}", self.path, *(each for each in self.instruction_files if each != "AGENTS.md")]


_ALL = (
    Host(
        "claude",
        "Claude Code",
        ".claude/settings.json",
        ".mcp.json",
        instruction_files=("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"),
    ),
    Host(
        "cursor",
        "Cursor",
        ".cursor/hooks.json",
        ".cursor/mcp.json",
        event_names="preToolUse sessionStart preCompact sessionEnd",
        shell_tool="Shell",
        spawn_tool="Task",
    ),
    Host(
        "codex",
        "Codex",
        ".codex/hooks.json",
        ".codex/config.toml",
        write_tool="apply_patch",
        spawn_tool="collaborationspawn_agent",
        instruction_files=("AGENTS.override.md", "AGENTS.md"),
    ),
    Host("copilot", "Copilot CLI", ".github/hooks/xledger.json", ".mcp.json"),
    Host(
        "gemini",
        "Gemini CLI",
        ".gemini/settings.json",
        ".gemini/settings.json",
        event_names="BeforeTool SessionStart PreCompress SessionEnd",
        shell_tool="run_shell_command",
        write_tool="write_file",
        spawn_tool="invoke_agent",
        instruction_files=("GEMINI.md",),
    ),
)
HOSTS = {host.name: host for host in _ALL}


def parse(text: str) -> Object:
    settings = exact_json.loads(text) if exact_json.normal(text).strip() else {}
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(entries, list) for entries in hooks.values()):
        raise Unreadable("it is not an object whose `hooks` maps events to arrays")
    return dict(settings)


def installed(settings: Object, host: Host, program: str, matcher: str) -> Object:
    """The settings with our entries in them, which run `program` for the tools whose names fit `matcher`."""
    if not faults(settings, host) and sees(settings, host, host.spawn_tool) and programs(settings) == {program}:
        return settings
    result = _without_ours(settings)
    if host.name in ("cursor", "copilot"):
        result.setdefault("version", 1)
    hooks = result.setdefault("hooks", {})
    for event, key in host.events.items():
        hooks.setdefault(key, []).append(_entry(host, program, matcher, event))
    return result


def _entry(host: Host, program: str, matcher: str, event: str) -> Object:
    quoted = f'"{program}"' if " " in program else program
    line, seconds = f"{quoted} --host {host.name} --event {event}", _SECONDS.get(event, 30)
    only: Object = {"matcher": matcher} if event == TOOL_EVENT else {}
    if host.name == "cursor":
        return {"command": line, "timeout": seconds, **only} | ({"failClosed": True} if only else {})
    if host.name == "copilot":
        return {**only, "type": "command", "command": line, "timeoutSec": seconds}
    if host.name == "gemini":
        # It counts in milliseconds, and announces an automatic compression before every request, due or not.
        seconds, only = seconds * 1000, {"matcher": "manual"} if event == _COMPACT else only
    return {**only, "hooks": [{"type": "command", "command": line, "timeout": seconds}]}


def uninstalled(settings: Object) -> Object:
    """The settings without our entries. If those were the only ones, the key `hooks` goes too."""
    result = _without_ours(settings)
    if programs(settings) and not result["hooks"]:
        del result["hooks"]
    return result


def programs(settings: Object) -> set[str]:
    """The names or paths by which the settings run our hook. Empty if it is not installed."""
    entries = (entry for entries in settings.get("hooks", {}).values() for entry in entries)
    return {words[0] for entry in entries for words in our_commands(entry)}


def tool_command(settings: Object, host: Host) -> list[str]:
    """The command that the host runs before a tool call. The settings must have no `faults`."""
    return our_commands(next(_our_entries(settings, host, TOOL_EVENT)))[0]


def faults(settings: Object, host: Host) -> list[str]:
    """The reasons why the host would not run our hook on every event, and for every tool that writes."""
    found = ["disableAllHooks is set"] if settings.get("disableAllHooks") is True else []
    for event, key in host.events.items():
        if next(_our_entries(settings, host, event), None) is None:
            found.append(f"{key} does not run {PROGRAM} --host {host.name} --event {event}")
        elif event == TOOL_EVENT and not all(sees(settings, host, tool) for tool in _writing_tools(host)):
            found.append(f"the matcher of {key} does not cover every tool that writes")
    return found


def sees(settings: Object, host: Host, tool: str) -> bool:
    """Whether the host runs our hook for this tool."""
    with suppress(re.error):
        matchers = (text_of(entry.get("matcher")) for entry in _our_entries(settings, host, TOOL_EVENT))
        return any(each in ("", "*") or re.fullmatch(each, tool) for each in matchers)
    return False


def our_commands(entry: object) -> list[list[str]]:
    """The words of each handler in the entry that runs our hook and nothing else."""
    handlers = map(object_of, [entry, *list_of(object_of(entry).get("hooks"))])
    scripts = (shell.parse(text_of(handler.get("command"))) for handler in handlers)
    lines = (list(map(shell.spelled, script[0].words)) for script in scripts if len(script) == 1)
    commands = (words[shell.start_of_program(words) :] for words in lines)
    return [words for words in commands if words and shell.program_of(words[0]) == PROGRAM]


def _writing_tools(host: Host) -> list[str]:
    others = {"claude": ["Edit", "NotebookEdit"], "copilot": ["Edit"], "cursor": ["Delete"], "gemini": ["replace"]}
    return [host.shell_tool, host.write_tool, *others.get(host.name, [])]


def _our_entries(settings: Object, host: Host, event: str) -> Iterator[Object]:
    wanted, entries = ["--host", host.name, "--event", event], settings.get("hooks", {}).get(host.events[event], [])
    return (each for each in entries if any(words[1:] == wanted for words in our_commands(each)))


def _without_ours(settings: Object) -> Object:
    result: Object = exact_json.copy(settings)
    for event, entries in list(result.get("hooks", {}).items()):
        touched = [entry for entry in entries if our_commands(entry)]
        for entry in touched:
            entry["hooks"] = [handler for handler in list_of(entry.get("hooks")) if not our_commands(handler)]
            if not entry["hooks"]:
                entries.remove(entry)
        if touched and not entries:
            del result["hooks"][event]
    return result
