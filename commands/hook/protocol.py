"""What each host sends to a hook, and what it wants back."""

import json
import os
from typing import TYPE_CHECKING, NamedTuple

from xledger.commands.adapters import environment
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object, Unreadable
from xledger.ledger.lease.owners import host_owner

if TYPE_CHECKING:
    from xledger.commands.adapters.caller import Caller
    from xledger.commands.adapters.checkout import Checkout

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
    """The host whose settings ran the hook. It decides the form of the answer."""
    fields: Object

    @property
    def event(self) -> str | None:
        """None for an event that the hook ignores."""
        return _EVENT_OF.get(self.text("hook_event_name").lower() or "pretooluse")

    @property
    def sender(self) -> str:
        """The host that really sent the call.

        Cursor also runs the hooks in Claude Code's settings, and its session must have the same id through both.
        """
        return "cursor" if "cursor_version" in self.fields else self.host

    @property
    def cwd(self) -> str:
        roots = self.fields.get("workspace_roots")
        root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
        return _native(self.text("cwd") or root) or os.getcwd()

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return exact_json.encodable(value) if isinstance(value, str) else ""

    def tool(self) -> tuple[str, Object]:
        """The tool's name and its input."""
        if self.text("hook_event_name") == "beforeShellExecution":
            return "Shell", {"command": self.fields.get("command")}
        name, given = self.text("tool_name"), self.fields.get("tool_input")
        if not name or not isinstance(given, dict | str):
            raise Unreadable("it lacks tool_name or tool_input")
        return name, given if isinstance(given, dict) else {"command": given}

    def owner(self) -> str:
        """The calling session's id, as a lease would name it."""
        key = "conversation_id" if self.sender == "cursor" else "session_id"
        raw = self.text(key) or self.text("session_id")
        if self.text("session_id") not in ("", raw):
            raise Unreadable("its session_id and conversation_id differ")
        owner = host_owner(self.sender, raw) if raw else environment.variable("DEFT_SESSION_ID")
        if not owner:
            raise Unreadable(f"it has no usable {key}")
        return owner

    def caller_in(self, checkout: "Checkout") -> "Caller":
        """The calling session, as the services take it. Warnings are dropped, since they would repeat on every call."""
        from xledger.commands.adapters.caller import Caller  # it needs orjson: see `main.answer`

        return Caller(checkout, lambda warning: None, given_session=self.owner())


def parse(host: str, content: bytes) -> HostCall:
    if len(content) > MAX_INPUT_BYTES:
        raise Unreadable(f"it is over the limit of {MAX_INPUT_BYTES >> 20} MiB")
    fields = exact_json.loads(exact_json.decode(content))
    if not isinstance(fields, dict):
        raise Unreadable("it is not a JSON object")
    return HostCall(host, fields)


def tool_path(path: str) -> str:
    """A path from a tool's input, in a form that this system can open and the ledger can store."""
    return _native(exact_json.encodable(path))


def _native(path: str) -> str:
    """Cursor on Windows writes `C:/work` as `/C:/work`."""
    if "\0" in path:
        raise Unreadable("a path holds a null character")
    return path[1:] if os.name == "nt" and path[:1] == "/" and path[2:3] == ":" else path


def denial(host: str, reason: str) -> str:
    if host == "cursor":
        return json.dumps({"permission": "deny", "user_message": reason, "agent_message": reason})
    return _hook_output("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason)


def consent(host: str, updated: Object | None = None, warning: str = "") -> str:
    """Let the tool run, with `updated` in place of its input if that is given.

    On Claude Code an explicit `allow` would skip the user's own permission prompt, so there the hook says nothing.
    """
    if host == "cursor":
        extras = {"updated_input": updated, "agent_message": warning}
        return json.dumps({"permission": "allow"} | {key: value for key, value in extras.items() if value})
    if updated:
        return _hook_output("PreToolUse", permissionDecision="allow", updatedInput=updated)
    return _hook_output("PreToolUse", additionalContext=warning) if warning else ""


def briefing(host: str, event: str, text: str, owner: str) -> str:
    if host == "cursor":
        if event == START:
            return json.dumps({"additional_context": text, "env": {"DEFT_SESSION_ID": owner}})
        return json.dumps({"user_message": text})
    # The other hosts take no text before a compaction. They send a session start after it, which gets the briefing.
    return _hook_output("SessionStart", additionalContext=text) if event == START else ""


def _hook_output(event: str, **fields: object) -> str:
    return json.dumps({"hookSpecificOutput": {"hookEventName": event, **fields}})
