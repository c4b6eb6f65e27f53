"""What a tool call would do."""

from collections.abc import Iterator
from typing import NamedTuple

from xledger.ledger.formats.exact_json import Object, Unreadable

WRITE_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit", "StrReplace", "Delete", "ApplyPatch", "apply_patch")
SHELL_TOOLS = ("Bash", "PowerShell", "Shell")
SPAWN_TOOLS = ("Task", "Agent", "SubagentStart", "spawn_subagent", "start_agent", "CreateAgent")
MATCHER = f"^({'|'.join(WRITE_TOOLS + SHELL_TOOLS + SPAWN_TOOLS)})$|^(mcp__|MCP:).*(push|merge|pull_request)"
"""The regular expression that tells a host for which tools to run the hook."""

_PATH_KEYS = ("file_path", "notebook_path", "path", "filePath", "target_file")
_PATCH_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")
_MCP_TOOLS = {
    "merge": ("merge_pull_request", "pr_merge"),
    "push": ("git_push", "push_branch", "push_files"),
    "pr": ("create_pull_request",),
}
_GH_COMMANDS = {
    "merge": ("pr merge",),
    "pr": ("pr create", "pr ready", "pr edit"),
    "settings": ("repo edit", "secret set", "variable set"),
    "deployment": ("release create", "workflow run"),
}


class ToolAction(NamedTuple):
    kind: str
    """`write`, `spawn`, or an operation: `push`, `pr`, `merge`, `settings` or `deployment`."""
    path: str | None = None
    """As the tool's input spells it. None for a write whose path only the shell can work out, such as `$FILE`."""


def actions_of(tool: str, tool_input: Object) -> list[ToolAction]:
    """The actions that the gates care about. Most shell commands and most other tools have none."""
    if tool in WRITE_TOOLS:
        return _of_write_tool(tool, tool_input)
    if tool in SHELL_TOOLS:
        return list(_of_shell(_shell_line(tool_input)))
    if tool in SPAWN_TOOLS:
        folders = (tool_input[key] for key in ("worktree_path", "cwd") if isinstance(tool_input.get(key), str))
        return [ToolAction("spawn", next(folders, None))]
    name = tool.lower().replace("-", "_")
    return [ToolAction(kind) for kind, endings in _MCP_TOOLS.items() if name.endswith(endings)]


def _of_write_tool(tool: str, tool_input: Object) -> list[ToolAction]:
    paths = [tool_input[key] for key in _PATH_KEYS if isinstance(tool_input.get(key), str) and tool_input[key]]
    found = [ToolAction("write", path) for path in paths] or list(_of_patch(*tool_input.values()))
    if not found:
        raise Unreadable(f"it does not say which file {tool} would write")
    return found


def _shell_line(tool_input: Object) -> str:
    line = tool_input.get("command")
    if not isinstance(line, str):
        raise Unreadable("it does not say which command would run")
    return line


def _of_patch(*values: object) -> Iterator[ToolAction]:
    for line in (line.strip() for value in values if isinstance(value, str) for line in value.split("\n")):
        if line.startswith(_PATCH_HEADERS):
            yield ToolAction("write", line.partition(":")[2].strip())


def _of_shell(line: str) -> Iterator[ToolAction]:
    from xledger.ledger.formats.shell import commands

    elsewhere = False  # after a `cd`, a relative path could mean any file
    found = commands(line)
    for command, following in zip(found, [*found[1:], None], strict=False):
        program, words = command.program, command.words[1:]
        if program in ("cd", "pushd", "popd", "set-location"):
            elsewhere = True
        elif program in ("rm", "rmdir", "remove-item"):
            yield from _removals(words, elsewhere=elsewhere)
        elif program == "git":
            yield from _of_git(words, elsewhere=elsewhere)
        elif program == "gh":
            subcommand = " ".join(_operands(words, ("-R", "--repo"))[:2])
            yield from (ToolAction(kind) for kind, forms in _GH_COMMANDS.items() if subcommand in forms)
        elif program == "apply_patch":
            yield from (ToolAction("write") if elsewhere else action for action in _of_patch(line))
        elif program in ("xledger", "deft") and words and words[0].startswith("policy:") and words[0] != "policy:show":
            yield ToolAction("settings")
        elif command.runs_another:
            quoted = following.words if following and len(following.words) == 1 else []
            yield from (action for each in (*_command_flags(words), *quoted) for action in _of_shell(each))


def _command_flags(words: list[str]) -> Iterator[str]:
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word.partition("=")[0] == "--command":
            yield word.partition("=")[2] or following


def _of_git(words: list[str], *, elsewhere: bool) -> Iterator[ToolAction]:
    verb = next(iter(_operands(words, ("-C", "-c", "--git-dir", "--work-tree"))), None)
    rest = words[words.index(verb) + 1 :] if verb else []
    elsewhere = elsewhere or verb not in words[:1]  # a flag before the verb, such as -C, may change the folder
    if verb == "push":
        yield ToolAction("push")
    elif verb in ("restore", "rm", "mv"):
        yield from _as_git_reads(_removals(rest, ("-s", "--source"), elsewhere=elsewhere))
    elif verb == "checkout" and "--" in rest:
        yield from _as_git_reads(_removals(rest[rest.index("--") :], elsewhere=elsewhere))


def _as_git_reads(found: Iterator[ToolAction]) -> Iterator[ToolAction]:
    """To git, `.` means some of the tracked files and never `.git` itself, so it counts as an unknown path."""
    return (ToolAction("write") if action.path in (".", "./") else action for action in found)


def _removals(words: list[str], flags_with_value: tuple[str, ...] = (), *, elsewhere: bool) -> Iterator[ToolAction]:
    """A write for each path that a command removes or overwrites. With no operand, as under xargs, it is unknown."""
    for path in _operands(words, flags_with_value) or ["*"]:
        expands = path.startswith("~") or any(mark in path for mark in "*?[${")
        is_unknown = expands or (elsewhere and not path.startswith("/"))
        yield ToolAction("write", None if is_unknown else path)


def _operands(words: list[str], flags_with_value: tuple[str, ...]) -> list[str]:
    """The words that are neither flags nor the values of flags."""
    operands, remaining = [], iter(words)
    for word in remaining:
        if word == "--":
            operands += list(remaining)
        elif word in flags_with_value:
            next(remaining, None)
        elif not word.startswith("-"):
            operands.append(word)
    return operands
