"""What each host sends to a hook, and what it wants back."""

import json
import os
from typing import TYPE_CHECKING

from xledger.commands.adapters import environment
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object, Unreadable
from xledger.ledger.lease.owners import host_owner
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.tool_guard.tool_calls import SHELL_TOOLS

if TYPE_CHECKING:
    from xledger.commands.adapters.caller import Caller
    from xledger.commands.adapters.checkout import Checkout
    from xledger.commands.services.sessions.meeting import Arrival

HOSTS = ("claude", "cursor", "codex", "copilot", "gemini")
TOOL, START, COMPACT, END = EVENTS = ("tool.before", "session.start", "session.compact", "session.end")
MAX_INPUT_BYTES = 64 << 20

_EVENT_OF = {
    **dict.fromkeys(("pretooluse", "beforetool", "beforeshellexecution", "subagentstart"), TOOL),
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

        Cursor and Copilot CLI also run the hooks in Claude Code's settings. Claude Code itself sends no timestamp.
        """
        if "cursor_version" in self.fields:
            return "cursor"
        may_be_copilot = "transcript_path" not in self.fields or environment.variable("COPILOT_CLI")
        return "copilot" if self.host == "claude" and "timestamp" in self.fields and may_be_copilot else self.host

    @property
    def folders(self) -> list[str]:
        """Where the session works. Cursor may give no `cwd`, and a workspace with several roots."""
        roots = exact_json.texts_of(self.fields.get("workspace_roots"))
        return [tool_path(each) for each in ([self.text("cwd")] if self.text("cwd") else roots)] or [os.getcwd()]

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

    def folder_of(self, tool: str, tool_input: Object) -> str:
        """Where a tool's relative paths start."""
        given = (tool_input.get(key) for key in ("dir_path", "working_directory", "cwd") if tool in SHELL_TOOLS)
        return os.path.join(self.folders[0], tool_path(next(filter(None, map(exact_json.text_of, given)), "")))

    def arrival(self, event: str = TOOL) -> "Arrival | None":
        """None if the host names no session, and DEFT_SESSION_ID stands in for it."""
        from xledger.commands.services.sessions.meeting import Arrival

        key = "conversation_id" if self.sender == "cursor" else "session_id"
        raw = self.text(key) or self.text("session_id")
        if self.text("session_id") not in ("", raw):
            raise Unreadable("its session_id and conversation_id differ")
        if not raw and environment.variable("DEFT_SESSION_ID"):
            return None
        if not (session := host_owner(self.sender, raw)):
            raise Unreadable(f"it has no usable {key}")
        parent = host_owner(self.sender, self.text("parent_agent_id")) if self.text("agent_id") == raw else None
        transcript = "" if "agent_id" in self.fields else self.text("transcript_path")
        start = (self.text("source") or "startup") if event == START else None
        return Arrival(self.sender, session, parent, self.folders[0], transcript, start, is_end=event == END)

    def caller_in(self, checkout: "Checkout", event: str = TOOL) -> "Caller":
        """The calling session, as the services take it. Warnings are dropped, since they would repeat on every call."""
        from xledger.commands.adapters.caller import Caller
        from xledger.commands.services.sessions.meeting import owner_of

        arrival = self.arrival(event)
        owner = owner_of(checkout, arrival) if arrival else environment.variable("DEFT_SESSION_ID")
        return Caller(checkout, lambda warning: None, given_session=owner, named_session=arrival and arrival.id)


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
    if host == "gemini":
        return json.dumps({"decision": "deny", "reason": reason})
    return _hook_output("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason)


def consent(host: str, updated: Object | None = None, warning: str = "") -> str:
    """Let the tool run, with `updated` in place of its input if that is given.

    Only Cursor is told `allow`, or given another input. On the others that would skip the user's own permission prompt.
    """
    if host == "cursor":
        extras = {"updated_input": updated, "agent_message": warning}
        return json.dumps({"permission": "allow"} | {key: value for key, value in extras.items() if value})
    if host == "gemini":
        return json.dumps({"systemMessage": warning}) if warning else ""
    return _hook_output("PreToolUse", additionalContext=warning) if warning else ""


def briefing(host: str, event: str, text: str, owner: str) -> str:
    if host == "cursor":
        if event == START:
            return json.dumps({"additional_context": text, "env": {"DEFT_SESSION_ID": owner}})
        return json.dumps({"user_message": text})
    if host == "copilot":
        return json.dumps({"additionalContext": text}) if event == START else ""
    # The other hosts take no text before a compaction. They send a session start after it, which gets the briefing.
    return _hook_output("SessionStart", additionalContext=text) if event == START else ""


def _hook_output(event: str, **fields: object) -> str:
    return json.dumps({"hookSpecificOutput": {"hookEventName": event, **fields}})
