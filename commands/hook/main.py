"""The hook's entry point: read the host's call and answer it. If anything goes wrong, the tool call is denied."""

import sys
from collections.abc import Sequence
from itertools import pairwise

from xledger.commands.adapters import environment
from xledger.commands.hook import protocol
from xledger.commands.hook.protocol import EVENTS, HOSTS, TOOL, HostCall
from xledger.ledger.errors import LedgerError
from xledger.ledger.formats.exact_json import Object, Unreadable
from xledger.ledger.tool_guard import postures
from xledger.ledger.tool_guard.tool_calls import SHELL_TOOLS, ToolAction, actions_of

USAGE = f"Usage: xledger-hook --host {'|'.join(HOSTS)} [--event {'|'.join(EVENTS)}] < the host's JSON"


def run(args: Sequence[str]) -> int:
    if "--help" in args:
        print(USAGE)
        return 0
    flags = dict(pairwise(part for arg in args for part in arg.split("=", 1)))
    host, event = flags.get("--host", ""), flags.get("--event")
    if host not in HOSTS or event not in (None, *EVENTS):
        print(USAGE, file=sys.stderr)
        return 2
    if reply := answer(host, event, sys.stdin.buffer.read(protocol.MAX_INPUT_BYTES + 1)):
        print(reply)
    return 0


def answer(host: str, event: str | None, content: bytes) -> str:
    """What to print for the host.

    Whatever needs a third-party package is imported inside the `try`, so that a broken installation denies too.
    """
    try:
        call = protocol.parse(host, content)
        event = event or call.event or "other"
        if event == TOOL:
            return _answer_tool_call(call)
        from xledger.commands.hook.session_events import answer_session_event

        return answer_session_event(call, event) if event in EVENTS else ""
    except LedgerError as error:
        reason = f"{error.message}\nFix: {error.fix} [{error.code}]"
    except Unreadable as cause:
        reason = f"The hook's input is malformed: {cause}. [malformed-input]"
    except Exception as error:  # a host lets the tool run if its hook crashes
        reason = f"The hook failed: {error!r}.\nFix: xledger doctor [hook-failed]"
    if event in (None, TOOL):
        return protocol.denial(host, f"xledger denied this. {reason}")
    print(ascii(reason), file=sys.stderr)
    return ""


def _answer_tool_call(call: HostCall) -> str:
    from xledger.commands.services.sessions import tool_gate

    tool, tool_input = call.tool()
    actions = [ToolAction(kind, path and protocol.tool_path(path)) for kind, path in actions_of(tool, tool_input)]
    checkout, actions = tool_gate.target_of(call.cwd, tool, actions)
    if checkout is None:
        return protocol.consent(call.host)
    stance = postures.stance(environment.variables(), call.fields)
    warning = tool_gate.require_allowed(
        call.caller_in(checkout), actions, host=call.sender, tool=tool, tool_input=tool_input, stance=stance
    )
    return protocol.consent(call.host, _updated_input(call, tool, tool_input), warning)


def _updated_input(call: HostCall, tool: str, tool_input: Object) -> Object | None:
    """A shell command that runs xledger may need the session's id added. Claude Code's shell has it already."""
    if tool not in SHELL_TOOLS or call.host == "claude" or "xledger" not in tool_input["command"]:
        return None
    from xledger.commands.hook.shell_owner import with_owner

    return with_owner(call.host, tool_input, call.owner())
