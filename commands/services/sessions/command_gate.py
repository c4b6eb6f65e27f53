"""Putting a command that the MCP server is to run to the hook's gates, as if the agent's shell were to run it."""

from xledger.commands.adapters import environment
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.noted_sessions import NotedSessions
from xledger.commands.adapters.shell_disk import ShellDisk
from xledger.commands.services.service import service
from xledger.commands.services.sessions import targets, tool_gate
from xledger.commands.services.sessions.tool_gate import ToolCall
from xledger.ledger.tool_guard import postures
from xledger.ledger.tool_guard.tool_calls import actions_of


@service
def require_command_allowed(caller: Caller, line: str) -> None:
    """In a project where no hook has ever run, this guards nothing either."""
    if not NotedSessions(caller.checkout).are_any():
        return
    root, (host, _) = caller.checkout.root, caller.host_session() or ("", None)
    call = ToolCall(host, "Bash", {"command": line}, postures.stance(environment.variables(), {}))
    for checkout, actions in targets.by_checkout(root, actions_of(call.tool, call.input, ShellDisk(root))).items():
        tool_gate.require_allowed(
            caller._replace(checkout=checkout, given_session=caller.session or caller.actor), actions, call
        )
