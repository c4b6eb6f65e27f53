"""Adding `--session-id` to an agent's xledger commands, on hosts whose shell may not know the session's id."""

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.shell import Command, commands

_NEED_THE_OWNER = (
    *("session:", "occupancy:", "freshness:", "scope:", "evidence:", "verify:", "next", "drive", "readiness:"),
    *("build:", "review:", "remediation:", "backlog:", "triage:", "issue:", "reconcile:", "decision:", "roadmap:"),
    *("cache:", "ledger:resolve", "ledger:forget", "migrate:"),
)
"""How the names of the verbs that get the id start. Others are left alone, so that Codex still prompts for them."""

_SHELL_OPERATORS = ";&|<>()`$\n"


def with_owner(host: str, tool_input: Object, owner: str) -> Object | None:
    """The shell tool's input with the id added to each xledger command that needs it, or None if there is no change.

    Codex takes a changed input only together with an `allow`, which skips the user's own permission prompt.
    So on Codex a line is changed only if it is one xledger command and nothing else.
    """
    line = tool_input["command"]
    if not owner.startswith("host:"):  # then it came from DEFT_SESSION_ID, which the shell has too
        return None
    if host == "codex" and any(mark in line.strip() for mark in _SHELL_OPERATORS):
        return None
    found = commands(line)
    if host == "codex" and any(each.runs_another for each in found):
        return None
    for command in reversed(found):  # from the end, so that an insertion moves no position still to be used
        if _needs_owner(command):
            line = f"{line[: command.end]} --session-id={owner}{line[command.end :]}"
    return tool_input | {"command": line} if line != tool_input["command"] else None


def _needs_owner(command: Command) -> bool:
    if command.program != "xledger" or any(word.startswith("--session-id") for word in command.words):
        return False
    return len(command.words) > 1 and command.words[1].startswith(_NEED_THE_OWNER)
