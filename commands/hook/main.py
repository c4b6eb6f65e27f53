"""The hook's entry point: read the host's call and answer it. If anything goes wrong, the tool call is denied."""

import sys
from collections.abc import Sequence
from itertools import pairwise

from xledger.commands.adapters import environment
from xledger.commands.hook import protocol
from xledger.commands.hook.protocol import EVENTS, HOSTS, TOOL, HostCall
from xledger.ledger.errors import LedgerError
from xledger.ledger.formats.exact_json import Unreadable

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
        if _is_answered_by_its_own_hook(call):
            return ""
        if event == TOOL:
            from xledger.commands.hook.tool_call import answer_tool_call

            return answer_tool_call(call)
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


def _is_answered_by_its_own_hook(call: HostCall) -> bool:
    """Copilot CLI runs Claude Code's hooks beside its own. Judged twice, a call would spend two grants."""
    if (call.host, call.sender) != ("claude", "copilot"):
        return False
    from xledger.commands.adapters.hook_program import is_hooked
    from xledger.commands.services.sessions.targets import checkout_around
    from xledger.ledger.formats.host_settings import HOSTS as SETTINGS

    checkout = checkout_around(environment.variable("COPILOT_PROJECT_DIR") or call.folders[0])
    return checkout is not None and is_hooked(checkout, SETTINGS["copilot"])
