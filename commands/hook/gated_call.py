"""Putting a tool call to the gates of each checkout that it affects."""

import os

from xledger.commands.adapters import environment
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.hook import protocol
from xledger.commands.hook.protocol import HostCall
from xledger.commands.services.sessions import meeting, targets, tool_gate
from xledger.commands.services.sessions.tool_gate import ToolCall
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.exact_json import Object, text_of
from xledger.ledger.tool_guard import postures
from xledger.ledger.tool_guard.actions import ToolAction
from xledger.ledger.tool_guard.tool_calls import SHELL_TOOLS, SPAWN_TOOLS


def answer_gated_call(call: HostCall, actions: list[ToolAction]) -> str:
    name, given = call.tool()
    tool = ToolCall(call.sender, name, given, postures.stance(environment.variables(), call.fields))
    folder = call.folder_of(name, given)
    if name in SPAWN_TOOLS:
        return protocol.consent(call.host, warning=_spawn_from_any_root(call, tool, actions[0]))
    by_checkout = {call.caller_in(checkout): each for checkout, each in targets.by_checkout(folder, actions).items()}
    for caller, each in by_checkout.items():
        if caller.checkout.has(".deft-scratch") and not environment.variable("XLEDGER_HOOK_PROBE"):
            from xledger.commands.services.swarm.inbox import hear

            session = call.text("conversation_id") or call.text("session_id")
            hear(caller, call.text("agent_id"), session, [action.path or "" for action in each])
    try:
        warnings = [tool_gate.require_allowed(caller, each, tool) for caller, each in by_checkout.items()]
    except Refusal as refusal:
        refusal.fix += _hint_for_a_plan(call, given)
        raise
    updated = None
    if by_checkout and call.host == "cursor" and name in SHELL_TOOLS and "xledger" in given["command"]:
        from xledger.commands.hook.shell_owner import with_owner

        updated = with_owner(given, next(iter(by_checkout)).given_session or "")
    return protocol.consent(call.host, updated, " ".join(filter(None, warnings)))


def _hint_for_a_plan(call: HostCall, tool_input: Object) -> str:
    """In its plan mode, of which it tells the hook nothing, Gemini CLI takes a relative path from its plans folder."""
    plans, path = environment.variable("GEMINI_PLANS_DIR"), text_of(tool_input.get("file_path"))
    may_be_plan = call.sender == "gemini" and plans and path.endswith(".md") and not os.path.isabs(path)
    return f"\nIf this is your plan, give its full path, in {plans}" if may_be_plan else ""


def _spawn_from_any_root(call: HostCall, tool: ToolCall, action: ToolAction) -> str:
    """A workspace may have several projects, and does not say in which the subagent is to work."""
    refusals = []
    homes: list[Checkout | None] = [*filter(None, map(targets.checkout_around, call.folders))]
    for home in homes or [None]:
        try:
            return _spawn(call, tool, action, home)
        except Refusal as refusal:
            refusals.append(refusal)
    refusals[0].fix += "\nA subagent that only reads, such as Explore, needs none of this."
    raise refusals[0]


def _spawn(call: HostCall, tool: ToolCall, action: ToolAction, home: Checkout | None) -> str:
    """Returns what to tell the parent. A spawn that names no other place works in its parent's worktree."""
    folder = os.path.join(call.folders[0], action.path or "")
    exists = bool(action.path) and os.path.isdir(folder)
    destination = targets.checkout_around(folder) if exists else None
    if (checkout := home or destination) is None or (exists and destination is None):
        return ""
    parent = call.caller_in(checkout)
    goes_elsewhere = action.kind == "dispatch" and destination != checkout
    posture = postures.spawn_posture(tool.input, tool.stance)
    if goes_elsewhere and posture == "implement":
        from xledger.commands.services.sessions.spawns import dispatch

        told = dispatch(parent, destination, tool)
    else:
        told = tool_gate.require_allowed(parent, [ToolAction("spawn")], tool)
    if posture != "explore" and (arrival := call.arrival()):
        worktree = destination.root if destination else "" if goes_elsewhere else checkout.root
        meeting.expect_subagent(checkout, arrival, worktree, call.text("tool_use_id"))
    return told
