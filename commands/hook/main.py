"""The hook's entry: read the host's call, answer it, and fail closed on anything unexpected."""

import sys
from collections.abc import Sequence
from itertools import pairwise

from xledger.commands.hook import protocol
from xledger.commands.hook.protocol import EVENTS, HOSTS, TOOL
from xledger.ledger.errors import LedgerError
from xledger.ledger.formats.exact_json import Unreadable

USAGE = f"Usage: xledger-hook --host {'|'.join(HOSTS)} [--event {'|'.join(EVENTS)}] < the host's JSON"


def run(args: Sequence[str]) -> int:
    flags = dict(pairwise(part for arg in args for part in arg.split("=", 1)))
    host, event = flags.get("--host", ""), flags.get("--event")
    if "--help" in args or host not in HOSTS or event not in (None, *EVENTS):
        print(USAGE, file=sys.stdout if "--help" in args else sys.stderr)
        return 0 if "--help" in args else 2
    if reply := answer(host, event, sys.stdin.buffer.read(protocol.MAX_INPUT_BYTES + 1)):
        print(reply)
    return 0


def answer(host: str, event: str | None, content: bytes) -> str:
    try:
        call = protocol.parse(host, content)
        event = event or call.event or "other"
        if event == TOOL:
            from xledger.commands.hook.tool_call import judge

            return judge(call)
        from xledger.commands.hook.session_events import attend

        return attend(call, event) if event in EVENTS else ""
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
