"""What each host sends to a hook, and what it wants back."""

import json
import os
from typing import NamedTuple

from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object, Unreadable
from xledger.ledger.lease.owners import host_owner

HOSTS = ("claude", "cursor", "codex")
TOOL, START, COMPACT, END = EVENTS = ("tool.before", "session.start", "session.compact", "session.end")
MAX_INPUT_BYTES = 64 << 20

_EVENT_OF = {
    **dict.fromkeys(("pretooluse", "beforeshellexecution", "subagentstart"), TOOL),
    **dict.fromkeys(("precompact", "postcompact"), COMPACT),
    "sessionstart": START,
    "sessionend": END,
}


class HostCall(NamedTuple):
    host: str
    fields: Object

    @property
    def event(self) -> str | None:
        """None for an event that is no concern of ours."""
        return _EVENT_OF.get(self.text("hook_event_name").lower() or "pretooluse")

    @property
    def is_cursor(self) -> bool:
        """Cursor also runs the hooks in Claude Code's settings, and must get one owner from both."""
        return self.host == "cursor" or "cursor_version" in self.fields

    @property
    def cwd(self) -> str:
        roots = self.fields.get("workspace_roots")
        root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
        return native(self.text("cwd") or root) or os.getcwd()

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return exact_json.encodable(value) if isinstance(value, str) else ""

    def tool(self) -> tuple[str, Object]:
        if self.text("hook_event_name") == "beforeShellExecution":
            return "Shell", {"command": self.fields.get("command")}
        name, given = self.text("tool_name"), self.fields.get("tool_input")
        if not name or not isinstance(given, dict | str):
            raise Unreadable("it lacks tool_name or tool_input")
        return name, given if isinstance(given, dict) else {"command": given}

    def owner(self) -> str:
        key = "conversation_id" if self.is_cursor else "session_id"
        raw = self.text(key) or self.text("session_id")
        if self.text("session_id") not in ("", raw):
            raise Unreadable("its session_id and conversation_id differ")
        owner = host_owner("cursor" if self.is_cursor else self.host, raw) if raw else os.environ.get("DEFT_SESSION_ID")
        if not owner:
            raise Unreadable(f"it has no usable {key}")
        return owner


def parse(host: str, content: bytes) -> HostCall:
    if len(content) > MAX_INPUT_BYTES:
        raise Unreadable(f"it is over the limit of {MAX_INPUT_BYTES >> 20} MiB")
    fields = exact_json.loads(exact_json.decode(content))
    if not isinstance(fields, dict):
        raise Unreadable("it is not a JSON object")
    return HostCall(host, fields)


def native(path: str) -> str:
    """Cursor on Windows writes `/C:/work`."""
    if "\0" in path:
        raise Unreadable("a path holds a null character")
    return path[1:] if os.name == "nt" and path[:1] == "/" and path[2:3] == ":" else path


def denial(host: str, reason: str) -> str:
    if host == "cursor":
        return json.dumps({"permission": "deny", "user_message": reason, "agent_message": reason})
    return _specific("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason)


def consent(host: str, updated: Object | None = None, warning: str = "") -> str:
    """On Claude Code `allow` would skip the user's own permission prompt, so no objection is silence."""
    if host == "cursor":
        extras = {"updated_input": updated, "agent_message": warning}
        return json.dumps({"permission": "allow"} | {key: value for key, value in extras.items() if value})
    if updated:
        return _specific("PreToolUse", permissionDecision="allow", updatedInput=updated)
    return _specific("PreToolUse", additionalContext=warning) if warning else ""


def briefing(host: str, event: str, text: str, owner: str) -> str:
    if host == "cursor":
        reply = (
            {"additional_context": text, "env": {"DEFT_SESSION_ID": owner}}
            if event == START
            else {"user_message": text}
        )
        return json.dumps(reply)
    # These hosts take no context before a compaction. They start the session again after it.
    return _specific("SessionStart", additionalContext=text) if event == START else ""


def _specific(event: str, **fields: object) -> str:
    return json.dumps({"hookSpecificOutput": {"hookEventName": event, **fields}})
