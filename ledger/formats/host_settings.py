"""Our entries in the hook settings of Claude Code, Cursor and Codex. Everything else in them is kept."""

from typing import NamedTuple

from xledger.ledger.formats import exact_json, shell
from xledger.ledger.formats.exact_json import Object, Unreadable, list_of, object_of, text_of

PROGRAM = "xledger-hook"
TOOL_EVENT = "tool.before"

_TIMEOUTS = {"session.end": 3}
_EVENTS = {
    "PreToolUse": TOOL_EVENT,
    "SessionStart": "session.start",
    "PreCompact": "session.compact",
    "SessionEnd": "session.end",
}
"""Each event of the hosts, with the hook's own name for it."""


class Host(NamedTuple):
    name: str
    path: str
    is_cursor: bool = False
    """Cursor does not nest handlers inside an entry, and starts the names of its events in lower case."""

    def key(self, event: str) -> str:
        """How this host spells an event such as `PreToolUse`."""
        return event[0].lower() + event[1:] if self.is_cursor else event


HOSTS = {
    "claude": Host("claude", ".claude/settings.json"),
    "cursor": Host("cursor", ".cursor/hooks.json", is_cursor=True),
    "codex": Host("codex", ".codex/hooks.json"),
}


def parse(text: str) -> Object:
    settings = exact_json.loads(text) if exact_json.normal(text).strip() else {}
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(entries, list) for entries in hooks.values()):
        raise Unreadable("it is not an object whose `hooks` maps events to arrays")
    return dict(settings)


def installed(settings: Object, host: Host, program: str, matcher: str) -> Object:
    """The settings with our entries in them, which run `program` for the tools whose names fit `matcher`."""
    if not faults(settings, host, matcher) and programs(settings) == {program}:
        return settings
    result = _without_ours(settings)
    if host.is_cursor:
        result.setdefault("version", 1)
    hooks = result.setdefault("hooks", {})
    for host_event, event in _EVENTS.items():
        hooks.setdefault(host.key(host_event), []).append(_entry(host, program, matcher, event))
    return result


def _entry(host: Host, program: str, matcher: str, event: str) -> Object:
    quoted = f'"{program}"' if " " in program else program
    handler: Object = {"command": f"{quoted} --host {host.name} --event {event}", "timeout": _TIMEOUTS.get(event, 30)}
    if host.is_cursor:
        return handler | {"matcher": matcher, "failClosed": True} if event == TOOL_EVENT else handler
    entry: Object = {"hooks": [{"type": "command", **handler}]}
    return {"matcher": matcher, **entry} if event == TOOL_EVENT else entry


def uninstalled(settings: Object) -> Object:
    """The settings without our entries. If those were the only ones, the key `hooks` goes too."""
    result = _without_ours(settings)
    if programs(settings) and not result["hooks"]:
        del result["hooks"]
    return result


def programs(settings: Object) -> set[str]:
    """The names or paths by which the settings run our hook. Empty if it is not installed."""
    entries = (entry for entries in settings.get("hooks", {}).values() for entry in entries)
    return {words[0] for entry in entries for words in _our_commands(entry)}


def tool_command(settings: Object, host: Host) -> list[str]:
    """The command that the host runs before a tool call. The settings must have no `faults`."""
    return next(words for entry in settings["hooks"][host.key("PreToolUse")] for words in _our_commands(entry))


def faults(settings: Object, host: Host, matcher: str) -> list[str]:
    """The reasons why the host would not run our hook on every event and tool that it should."""
    found = ["disableAllHooks is set"] if settings.get("disableAllHooks") is True else []
    for host_event, event in _EVENTS.items():
        key, wanted = host.key(host_event), ["--host", host.name, "--event", event]
        entries = settings.get("hooks", {}).get(key, [])
        entry = next((each for each in entries if any(words[1:] == wanted for words in _our_commands(each))), None)
        if entry is None:
            found.append(f"{key} does not run {PROGRAM} {' '.join(wanted)}")
        elif event == TOOL_EVENT and entry.get("matcher") not in (matcher, None, "", "*"):
            found.append(f"the matcher of {key} does not cover every tool that writes")
    return found


def _without_ours(settings: Object) -> Object:
    result: Object = exact_json.copy(settings)
    for event, entries in list(result.get("hooks", {}).items()):
        touched = [entry for entry in entries if _our_commands(entry)]
        for entry in touched:
            entry["hooks"] = [handler for handler in list_of(entry.get("hooks")) if not _our_commands(handler)]
            if not entry["hooks"]:
                entries.remove(entry)
        if touched and not entries:
            del result["hooks"][event]
    return result


def _our_commands(entry: object) -> list[list[str]]:
    """The words of each handler in the entry that runs our hook and nothing else."""
    handlers = map(object_of, [entry, *list_of(object_of(entry).get("hooks"))])
    lines = (shell.commands(text_of(handler.get("command"))) for handler in handlers)
    return [line[0].words for line in lines if len(line) == 1 and line[0].program == PROGRAM]
