"""Answering a host that starts, compacts or ends a session."""

import shlex
from collections.abc import Iterator

from xledger.commands.adapters import environment
from xledger.commands.hook import protocol
from xledger.commands.hook.protocol import END, START, HostCall
from xledger.commands.services.sessions import host_events
from xledger.commands.services.sessions.targets import checkout_around


def answer_session_event(call: HostCall, event: str) -> str:
    checkouts = dict.fromkeys(filter(None, map(checkout_around, call.folders)))
    callers = [call.caller_in(each, event) for each in checkouts]
    if event == END:
        for caller in callers:
            host_events.ended(caller, call.text("reason") or "other")
        return ""
    is_first_start = event == START and call.text("source") in ("", "startup", "new")
    briefings = [host_events.context_lost(caller, is_first_start=is_first_start) for caller in callers]
    if not briefings:
        return ""
    briefing = briefings[0]
    if event == START and call.sender == "claude":
        _export_session(briefing.session)
    form = "copilot" if call.sender == "copilot" else call.host
    return protocol.briefing(form, event, "\n".join(_lines(briefing, call.sender)), briefing.session)


def _export_session(session: str) -> None:
    """Claude Code sources this file before each of the agent's shell commands."""
    if path := environment.variable("CLAUDE_ENV_FILE"):
        with open(path, "a", encoding="utf-8") as file:
            file.write(f"export DEFT_SESSION_ID={shlex.quote(session)}\n")


def _lines(briefing: host_events.Briefing, host: str) -> Iterator[str]:
    yield f"This project's work is kept by xledger. Your session id is {briefing.session}."
    if host == "cursor":  # it tells an MCP server nothing of the session
        yield "Give that id to xledger's MCP tools, as session_id."
    yield "Read AGENTS.md again now. Trust the files and the ledger over any summary of earlier turns."
    if briefing.occupant:
        yield f"Session {briefing.occupant} holds this worktree. Only read here, or work in a worktree of your own."
    if briefing.needs_ritual:
        yield "Reading needs no ceremony. Before you write, run: xledger session:ready"
    if briefing.running:
        yield f"Running here: {', '.join(briefing.running)}. For what is left to do, run: xledger next SCOPE"
    else:
        yield "No scope is running here. To find one, run: xledger next"
