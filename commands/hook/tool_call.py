"""Answering a host that is about to run a tool."""

from xledger.commands.adapters import environment
from xledger.commands.adapters.recent_calls import RecentCall
from xledger.commands.adapters.shell_disk import ShellDisk
from xledger.commands.hook import protocol
from xledger.commands.hook.protocol import HostCall
from xledger.ledger.tool_guard.tool_calls import actions_of

_FIELDS_OF_A_SESSION = ("session_id", "conversation_id", "agent_id", "parent_agent_id", "transcript_path")
_VARIABLES_OF_A_SESSION = ("DEFT_SESSION_ID", "XLEDGER_DRIVE_SESSION", "XLEDGER_HOOK_PROBE")


def answer_tool_call(call: HostCall) -> str:
    """Most calls write nothing, and so meet no gate. The ledger is opened for one of those only now and then."""
    name, given = call.tool()
    folder = call.folder_of(name, given)
    actions = [
        each._replace(path=each.path and protocol.tool_path(each.path))
        for each in actions_of(name, given, ShellDisk(folder))
    ]
    # A command of ours needs the ledger to be up to date about who is running it, and about who has left.
    is_idle = not actions and "xledger" not in str(given.get("command"))
    recent = RecentCall(folder, _session_of(call)) if is_idle else None
    if recent and recent.is_noted():
        return protocol.consent(call.host)
    from xledger.commands.hook.gated_call import answer_gated_call

    answer = answer_gated_call(call, actions)
    if recent and answer == protocol.consent(call.host):
        recent.note()
    return answer


def _session_of(call: HostCall) -> list[str]:
    """All that tells the calling session from another."""
    variables = map(environment.variable, _VARIABLES_OF_A_SESSION)
    return [call.host, call.sender, *map(call.text, _FIELDS_OF_A_SESSION), *variables]
