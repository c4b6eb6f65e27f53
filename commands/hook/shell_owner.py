"""Adding `--session-id` to an agent's xledger commands, for Cursor, whose shell may not know the session's id."""

from collections.abc import Iterator

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.shell import Script, parse, program_of, spelled, start_of_program


def with_owner(tool_input: Object, owner: str) -> Object | None:
    """The shell tool's input with the id added to each xledger command, or None if there is no change."""
    line = tool_input["command"]
    if not owner.startswith("host:"):  # then it came from DEFT_SESSION_ID, which the shell has too
        return None
    for end in sorted(_places(parse(line)), reverse=True):  # from the end, so that no other place moves
        line = f"{line[:end]} --session-id={owner}{line[end:]}"
    return tool_input | {"command": line} if line != tool_input["command"] else None


def _places(script: Script) -> Iterator[int]:
    """Where the verb of each xledger command ends."""
    for command in script:
        yield from _places(command.subshell)
        words = list(map(spelled, command.words))
        start = start_of_program(words)
        program, verb, *rest = [*words[start:], "", ""]
        has_id = any(each.startswith("--session-id") for each in rest)
        if program_of(program) == "xledger" and verb[:1].isalpha() and not has_id:
            yield command.ends[start + 1]
