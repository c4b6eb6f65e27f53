"""What a tool call would do."""

from collections.abc import Iterator
from typing import NamedTuple

from xledger.ledger.formats.exact_json import Object, Unreadable

WRITE_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit", "StrReplace", "Delete", "ApplyPatch", "apply_patch")
SHELL_TOOLS = ("Bash", "PowerShell", "Shell")
SPAWN_TOOLS = ("Task", "Agent", "SubagentStart", "spawn_subagent", "start_agent", "CreateAgent")

_PATH_KEYS = ("file_path", "notebook_path", "path", "filePath", "target_file")
_PATCH_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")
_MCP = {
    "merge": ("merge_pull_request", "pr_merge"),
    "push": ("git_push", "push_branch", "push_files"),
    "pr": ("create_pull_request",),
}
_GH = {
    "merge": ("pr merge",),
    "pr": ("pr create", "pr ready", "pr edit"),
    "settings": ("repo edit", "secret set", "variable set"),
    "deployment": ("release create", "workflow run"),
}


class Act(NamedTuple):
    kind: str
    """`write`, `spawn`, or an operation: `push`, `pr`, `merge`, `settings` or `deployment`."""
    path: str | None = None
    """Where, as the tool was given it. A write to a path that only the shell can work out has none."""


def acts(tool: str, given: Object) -> list[Act]:
    if tool in WRITE_TOOLS:
        paths = [given[key] for key in _PATH_KEYS if isinstance(given.get(key), str) and given[key]]
        found = [Act("write", path) for path in paths] or [*_of_patch(*given.values())]
        if not found:
            raise Unreadable(f"it does not say which file {tool} would write")
        return found
    if tool in SHELL_TOOLS:
        return list(_of_shell(shell_line(given)))
    if tool in SPAWN_TOOLS:
        return [
            Act(
                "spawn", next((given[key] for key in ("worktree_path", "cwd") if isinstance(given.get(key), str)), None)
            )
        ]
    return [Act(kind) for kind, names in _MCP.items() if tool.lower().replace("-", "_").endswith(names)]


def shell_line(given: Object) -> str:
    line = given.get("command")
    if not isinstance(line, str):
        raise Unreadable("it does not say which command would run")
    return line


def _of_patch(*values: object) -> Iterator[Act]:
    for line in (line.strip() for value in values if isinstance(value, str) for line in value.split("\n")):
        if line.startswith(_PATCH_HEADERS):
            yield Act("write", line.partition(":")[2].strip())


def _of_shell(line: str) -> Iterator[Act]:
    from xledger.ledger.formats.shell import commands

    moved = False
    for command in commands(line):
        program, words = command.program, command.words[1:]
        if program in ("cd", "pushd", "popd", "set-location"):
            moved = True
        elif program in ("rm", "rmdir", "remove-item"):
            yield from _removals(words, moved=moved)
        elif program == "git":
            yield from _of_git(words, moved=moved)
        elif program == "gh":
            plain = " ".join(_operands(words, ("-R", "--repo"))[:2])
            yield from (Act(kind) for kind, forms in _GH.items() if plain in forms)
        elif program == "apply_patch":
            yield from (Act("write") if moved else act for act in _of_patch(line))
        elif program in ("xledger", "deft") and words and words[0].startswith("policy:") and words[0] != "policy:show":
            yield Act("settings")


def _of_git(words: list[str], *, moved: bool) -> Iterator[Act]:
    verb = next(iter(_operands(words, ("-C", "-c", "--git-dir", "--work-tree"))), None)
    rest = words[words.index(verb) + 1 :] if verb else []
    moved = moved or verb not in words[:1]
    if verb == "push":
        yield Act("push")
    elif verb in ("restore", "rm", "mv"):
        yield from _tracked(_removals(rest, ("-s", "--source"), moved=moved))
    elif verb == "checkout" and "--" in rest:
        yield from _tracked(_removals(rest[rest.index("--") :], moved=moved))


def _tracked(found: Iterator[Act]) -> Iterator[Act]:
    """To git, `.` is whichever tracked files have changed, and never its own directory."""
    return (Act("write") if act.path in (".", "./") else act for act in found)


def _removals(words: list[str], valued: tuple[str, ...] = (), *, moved: bool) -> Iterator[Act]:
    for path in _operands(words, valued) or ["*"]:
        expands = path.startswith("~") or any(mark in path for mark in "*?[${")
        yield Act("write", None if expands or (moved and not path.startswith("/")) else path)


def _operands(words: list[str], valued: tuple[str, ...]) -> list[str]:
    """The words that are not flags. Each flag in `valued` takes the next word with it."""
    operands, remaining = [], iter(words)
    for word in remaining:
        if word == "--":
            operands += list(remaining)
        elif word in valued:
            next(remaining, None)
        elif not word.startswith("-"):
            operands.append(word)
    return operands
