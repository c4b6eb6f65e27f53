"""What a tool call would do."""

from typing import TYPE_CHECKING

from xledger.ledger.formats.exact_json import Object, Unreadable
from xledger.ledger.tool_guard.actions import ToolAction

if TYPE_CHECKING:
    from xledger.ledger.tool_guard.shell_words import Disk

WRITE_TOOLS: tuple[str, ...] = ("Write", "Edit", "MultiEdit", "NotebookEdit", "StrReplace", "Delete", "ApplyPatch")
WRITE_TOOLS += ("apply_patch", "write_file", "replace")
SHELL_TOOLS = ("Bash", "PowerShell", "Shell", "run_shell_command")
SPAWN_TOOLS: tuple[str, ...] = ("Task", "Agent", "SubagentStart", "spawn_subagent", "start_agent", "CreateAgent")
SPAWN_TOOLS += ("spawn_agent", "collaborationspawn_agent", "invoke_agent")
MATCHER = f"^({'|'.join(WRITE_TOOLS + SHELL_TOOLS + SPAWN_TOOLS)})$|^(mcp_|MCP:).*(push|merge|pull_request)"
"""The regular expression that tells a host for which tools to run the hook."""
MAX_COMMAND_CHARACTERS = 1 << 20

_PATH_KEYS = ("file_path", "notebook_path", "path", "filePath", "target_file")
_MCP_TOOLS = {
    "merge": ("merge_pull_request", "pr_merge"),
    "push": ("git_push", "push_branch", "push_files"),
    "pr": ("create_pull_request",),
}


def actions_of(tool: str, tool_input: Object, disk: "Disk") -> list[ToolAction]:
    """The actions that the gates care about. Most shell commands and most other tools have none."""
    if tool in WRITE_TOOLS:
        return [ToolAction("write", path) for path in _written_by(tool, tool_input)]
    if tool in SHELL_TOOLS:
        from xledger.ledger.tool_guard.shell_lines import actions_in

        return list(dict.fromkeys(actions_in(_shell_line(tool_input), disk)))
    if tool in SPAWN_TOOLS:
        folders = (tool_input[key] for key in ("worktree_path", "cwd") if isinstance(tool_input.get(key), str))
        folder = next(folders, None) or None
        return [ToolAction("dispatch" if folder or tool_input.get("isolation") == "worktree" else "spawn", folder)]
    name = tool.lower().replace("-", "_")
    return [ToolAction(kind) for kind, endings in _MCP_TOOLS.items() if name.endswith(endings)]


def _written_by(tool: str, tool_input: Object) -> list[str]:
    paths = [tool_input[key] for key in _PATH_KEYS if isinstance(tool_input.get(key), str) and tool_input[key]]
    if paths:
        return paths
    from xledger.ledger.formats import patches

    if not (found := patches.paths_in(*tool_input.values())):
        raise Unreadable(f"it does not say which file {tool} would write")
    return found


def _shell_line(tool_input: Object) -> str:
    line = tool_input.get("command")
    if not isinstance(line, str):
        raise Unreadable("it does not say which command would run")
    if len(line) > MAX_COMMAND_CHARACTERS:
        raise Unreadable(f"its command is over the limit of {MAX_COMMAND_CHARACTERS >> 20} MiB")
    return line
