"""Running the registered hook on a call that it must allow and one that it must deny."""

import json
from contextlib import suppress

from xledger.commands.adapters import hook_program
from xledger.commands.adapters.checkout import Checkout
from xledger.ledger.formats.exact_json import Object, object_of
from xledger.ledger.formats.host_settings import TOOL_EVENT, Host

_VARIABLES = {"DEFT_HOOK_READ_ONLY": "1", "XLEDGER_HOOK_PROBE": "1"}
"""The first makes the hook deny any write. With the second, it counts no denial and notes no session."""


def fault(checkout: Checkout, host: Host, argv: list[str], *, live: bool) -> str | None:
    """Why the hook cannot be run. Unless `live`, it is only looked for."""
    name, *arguments = argv
    program = hook_program.find(checkout, name)
    if program is None:
        return f"{name} cannot be found"
    for expected, call in _calls(checkout, host).items() if live else ():
        try:
            code, output = hook_program.run(checkout, [program, *arguments], json.dumps(call).encode(), _VARIABLES)
        except hook_program.NoAnswer as cause:
            return f"{name} did not answer ({cause})"
        if code or _decision(host, output) != expected:
            return f"{name} did not {expected} a call that it must {expected} (exit {code}, output {output[:80]!r})"
    return None


def _calls(checkout: Checkout, host: Host) -> dict[str, Object]:
    """Two calls as the host would send them, each under the decision that it must get."""
    call: Object = {
        "cwd": checkout.root,
        "session_id": "probe",
        "conversation_id": "probe",
        "hook_event_name": host.events[TOOL_EVENT],
    }
    return {
        "allow": call | {"tool_name": host.shell_tool, "tool_input": {"command": "git status"}},
        "deny": call | {"tool_name": host.write_tool, "tool_input": {"file_path": checkout.full("probe.txt")}},
    }


def _decision(host: Host, output: bytes) -> object:
    """What the host would take the hook's output to mean. Only Cursor needs to be told `allow`."""
    if not output.strip():
        return None if host.name == "cursor" else "allow"
    with suppress(ValueError):
        reply = object_of(json.loads(output))
        if key := {"cursor": "permission", "gemini": "decision"}.get(host.name):
            return reply.get(key)
        return "deny" if object_of(reply.get("hookSpecificOutput")).get("permissionDecision") == "deny" else None
    return None
