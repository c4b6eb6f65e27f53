"""Our entries in the hook settings of Claude Code, Cursor and Codex. Everything else in them is kept."""

from typing import NamedTuple

from xledger.ledger.formats import exact_json, shell
from xledger.ledger.formats.exact_json import Object, Unreadable, list_of, object_of, text_of
from xledger.ledger.tool_guard.tool_calls import SHELL_TOOLS, SPAWN_TOOLS, WRITE_TOOLS

PROGRAM = "xledger-hook"
TOOL_EVENT = "tool.before"

_TOOLS = "|".join((*WRITE_TOOLS, *SHELL_TOOLS, *SPAWN_TOOLS))
_MATCHER = f"^({_TOOLS})$|^(mcp__|MCP:).*(push|merge|pull_request)"
_TIMEOUTS = {"session.end": 3}
_EVENTS = {
    "PreToolUse": TOOL_EVENT,
    "SessionStart": "session.start",
    "PreCompact": "session.compact",
    "SessionEnd": "session.end",
}


class Host(NamedTuple):
    name: str
    path: str
    flat: bool = False
    """Cursor lists its handlers directly, and spells its events with a small first letter."""

    def key(self, event: str) -> str:
        return event[0].lower() + event[1:] if self.flat else event


HOSTS = {
    "claude": Host("claude", ".claude/settings.json"),
    "cursor": Host("cursor", ".cursor/hooks.json", flat=True),
    "codex": Host("codex", ".codex/hooks.json"),
}


def parse(text: str) -> Object:
    settings = exact_json.loads(text) if exact_json.normal(text).strip() else {}
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(entries, list) for entries in hooks.values()):
        raise Unreadable("it is not an object whose `hooks` maps events to arrays")
    return dict(settings)


def installed(settings: Object, host: Host, program: str) -> Object:
    if not faults(settings, host) and programs(settings) == {program}:
        return settings
    result = _without_ours(settings) | ({"version": settings.get("version", 1)} if host.flat else {})
    hooks = result.setdefault("hooks", {})
    for event, ours in _EVENTS.items():
        quoted = f'"{program}"' if " " in program else program
        handler: Object = {"command": f"{quoted} --host {host.name} --event {ours}", "timeout": _TIMEOUTS.get(ours, 30)}
        matcher = {"matcher": _MATCHER} if ours == TOOL_EVENT else {}
        flat = handler | matcher | ({"failClosed": True} if matcher else {})
        nested = matcher | {"hooks": [{"type": "command", **handler}]}
        hooks.setdefault(host.key(event), []).append(flat if host.flat else nested)
    return result


def uninstalled(settings: Object) -> Object:
    result = _without_ours(settings)
    return {key: value for key, value in result.items() if key != "hooks" or value or not programs(settings)}


def programs(settings: Object) -> set[str]:
    """How our handlers name the hook."""
    entries = (entry for entries in settings.get("hooks", {}).values() for entry in entries)
    return {words[0] for entry in entries for words in _ours(entry)}


def tool_command(settings: Object, host: Host) -> list[str]:
    return next(words for entry in settings["hooks"][host.key("PreToolUse")] for words in _ours(entry))


def faults(settings: Object, host: Host) -> list[str]:
    """How the registration falls short of what `installed` makes."""
    found = ["disableAllHooks is set"] if settings.get("disableAllHooks") is True else []
    for event, ours in _EVENTS.items():
        wanted = ["--host", host.name, "--event", ours]
        entries = settings.get("hooks", {}).get(host.key(event), [])
        entry = next((each for each in entries if any(words[1:] == wanted for words in _ours(each))), None)
        if entry is None:
            found.append(f"{host.key(event)} does not run {PROGRAM} {' '.join(wanted)}")
        elif ours == TOOL_EVENT and entry.get("matcher") not in (_MATCHER, None, "", "*"):
            found.append(f"the matcher of {host.key(event)} does not cover every tool that writes")
    return found


def _without_ours(settings: Object) -> Object:
    result: Object = exact_json.copy(settings)
    for event, entries in list(result.get("hooks", {}).items()):
        touched = [entry for entry in entries if _ours(entry)]
        for entry in touched:
            entry["hooks"] = [handler for handler in list_of(entry.get("hooks")) if not _ours(handler)]
            if not entry["hooks"]:
                entries.remove(entry)
        if touched and not entries:
            del result["hooks"][event]
    return result


def _ours(entry: object) -> list[list[str]]:
    """The words of each handler in the entry that runs our hook and nothing else."""
    handlers = map(object_of, [entry, *list_of(object_of(entry).get("hooks"))])
    lines = (shell.commands(text_of(handler.get("command"))) for handler in handlers)
    return [line[0].words for line in lines if len(line) == 1 and line[0].program == PROGRAM]
