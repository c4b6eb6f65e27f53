"""What the programs that agents run would write or do, going by their words. Any other program does nothing known."""

from collections.abc import Callable, Iterable, Iterator

from xledger.ledger.formats.shell import program_of
from xledger.ledger.tool_guard.actions import ToolAction
from xledger.ledger.tool_guard.shell_words import UNKNOWN, Shell

OfLine = Callable[[str, Shell], Iterable[ToolAction]]
"""Gives the actions of a line that a command hands to a shell."""

_WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "exec", "time", "nohup", "setsid", "stdbuf"), ""),
    **dict.fromkeys(("nice", "ionice"), "-n -c"),
    "env": "-u -C --unset --chdir",
    "sudo": "-u -g -D --user",
    "timeout": "-s -k --signal --kill-after",
    "xargs": "-I -n -P -L -d -a -s -E",
}
"""The programs that run another, each with its flags that take a value."""
_RUN_IN_THEIR_ENVIRONMENT = ("uv", "poetry", "pipenv")
_DEVICES = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty")
_SHELLS = ("bash", "sh", "zsh", "dash", "ksh")
_WRITE_THEIR_OPERANDS = {
    **dict.fromkeys(("rm", "rmdir", "unlink", "remove-item", "tee", "sponge"), ""),
    "shred": "-n -s",
    "touch": "-d -r -t",
    "truncate": "-s -r",
}
_COPIERS = {
    **dict.fromkeys(("cp", "mv", "ln"), "-t -S --target-directory"),
    "install": "-t -m -o -g --target-directory",
    "rsync": "-e -f --exclude --include --filter --exclude-from --files-from",
}
_EDITORS = {"sed": ("nrEsuz", "ef"), "gsed": ("nrEsuz", "ef"), "perl": ("pnlaw07", "eE"), "ruby": ("pnlaw", "e")}
"""Those that `-i` makes edit in place: the letters that may stand before it, and those that a script follows."""
_OUTPUT_FLAGS = {"sort": "-o --output", "curl": "-o --output", "wget": "-O --output-document"}
_GH_COMMANDS = {
    "merge": ("pr merge",),
    "pr": ("pr create", "pr ready", "pr edit"),
    "settings": ("repo edit", "secret set", "variable set"),
    "deployment": ("release create", "workflow run"),
}


class Arguments:
    """A program's words, parted into flags and operands."""

    def __init__(self, words: list[str], with_value: str = "") -> None:
        self.flags: dict[str, str] = {}
        self.operands: list[str] = []
        takes_value, remaining = with_value.split(), iter(words)
        for word in remaining:
            flag = word.partition("=")[0] if word.startswith("--") else f"-{word[-1:]}"  # as in `-sSLo FILE`
            if word == "--":
                self.operands += remaining
            elif not word.startswith("-"):
                self.operands += filter(None, [word])
            elif "=" not in word and flag in takes_value and (word.startswith("--") or word[1:].isalpha()):
                self.flags[flag] = next(remaining, "")
            else:
                self.flags[word.partition("=")[0]] = word.partition("=")[2]

    def value(self, flags: str) -> list[str]:
        """The value of any of these flags."""
        return [self.flags[each] for each in flags.split() if self.flags.get(each, "-") not in ("", "-")]


def actions_of(words: list[str], stdin: str, shell: Shell, of_line: OfLine) -> Iterator[ToolAction]:
    program, words = program_of(words[0]), words[1:]
    if program in _WRAPPERS:
        wrapped, shell = _unwrapped(program, words, shell)
        yield from actions_of(wrapped, stdin, shell, of_line) if wrapped else ()
    elif program in _RUN_IN_THEIR_ENVIRONMENT and words[:1] == ["run"] and words[1:]:
        yield from actions_of(words[1:], stdin, shell, of_line)
    elif program in (*_SHELLS, "eval"):
        yield from of_line(" ".join(words) if program == "eval" else _script_of_shell(words, stdin), shell)
    elif program == "find":
        yield from _of_find(words, shell, of_line)
    elif program == "git":
        yield from _of_git(words, stdin, shell)
    elif program == "gh":
        subcommand = " ".join(Arguments(words, "-R --repo").operands[:2])
        yield from (ToolAction(kind) for kind, forms in _GH_COMMANDS.items() if subcommand in forms)
    elif program in ("xledger", "deft"):
        yield from _of_xledger(words, shell, of_line)
    else:
        yield from writes(shell, _targets(program, words, stdin, shell))


def writes(shell: Shell, targets: Iterable[str]) -> Iterator[ToolAction]:
    for path in map(shell.path, targets):
        if path.startswith(UNKNOWN):
            yield ToolAction("write", by_shell=True)
        elif not (path in _DEVICES or (path.startswith("/dev/fd/") and ".." not in path)):
            yield ToolAction("write", path.replace(UNKNOWN, "*"), is_pattern=UNKNOWN in path, by_shell=True)


def _targets(program: str, words: list[str], stdin: str, shell: Shell) -> list[str]:
    if program in _WRITE_THEIR_OPERANDS:
        return Arguments(words, _WRITE_THEIR_OPERANDS[program]).operands
    if program in _COPIERS:
        return _copied(program, Arguments(words, _COPIERS[program]), shell)
    if program in _EDITORS:
        return _edited(words, *_EDITORS[program])
    if program in _OUTPUT_FLAGS:
        return Arguments(words, _OUTPUT_FLAGS[program]).value(_OUTPUT_FLAGS[program])
    if program == "dd":
        return [each.removeprefix("of=") for each in words if each.startswith("of=")]
    if program in ("awk", "gawk") and (given := Arguments(words, "-i -f -v -F")).value("-i") == ["inplace"]:
        return given.operands if given.value("-f") else given.operands[1:]
    if program in ("tar", "unzip") and words:
        return _archived(program, words)
    if program == "apply_patch" or (program == "patch" and "--dry-run" not in words):
        from xledger.ledger.formats import patches

        named = Arguments(words, "-p -i -d -o -r").operands[:1] or patches.paths_in_diff(stdin)
        return named if program == "patch" else patches.paths_in(stdin, *words)
    return []


def _archived(program: str, words: list[str]) -> list[str]:
    """The folder that an archive is unpacked into, if one is named, or the archive that is made."""
    if program == "tar" and _has_letter(words[0], "c"):
        return Arguments([f"-{words[0].lstrip('-')}", *words[1:]], "-f").value("-f")
    if program == "tar" and not ("--extract" in words or _has_letter(words[0], "x")):
        return []
    flags = "-d" if program == "unzip" else "-C --directory"
    return [f"{folder}/{UNKNOWN}" for folder in Arguments(words, flags).value(flags)]


def _copied(program: str, given: Arguments, shell: Shell) -> list[str]:
    """Where the copies go and, for a move, where they were."""
    folder = given.value("-t --target-directory") if program != "rsync" else []
    folder = ["."] if program == "ln" and not folder and len(given.operands) == 1 else folder
    *sources, target = [*given.operands, *folder] or [""]
    is_remote = ":" in target.partition("/")[0][2:]
    is_only_a_trial = program == "rsync" and (
        "--dry-run" in given.flags or any(_has_letter(each, "n") for each in given.flags)
    )
    if not sources or is_remote or is_only_a_trial or (program == "install" and "-d" in given.flags):
        return []
    is_into_folder = bool(folder or sources[1:]) or target.endswith(("/", "/.")) or shell.is_folder(target)
    names = (_name_of_copy(program, each) for each in sources)
    return (sources if program == "mv" else []) + (
        [f"{target}/{each}" for each in names] if is_into_folder else [target]
    )


def _name_of_copy(program: str, source: str) -> str:
    name = (source if program == "rsync" else source.rstrip("/")).rpartition("/")[2]
    return UNKNOWN if name in ("", ".", "..") else name  # then it is the folder's contents that are copied


def _edited(words: list[str], before_i: str, before_script: str) -> list[str]:
    if not any(
        each.startswith("--in-place") or (each[:1] == "-" and each[1:].lstrip(before_i)[:1] == "i") for each in words
    ):
        return []
    script_flags = " ".join(["--expression --file", *(f"-{letter}" for letter in before_script)])
    given = Arguments(words, script_flags)
    return given.operands if given.value(script_flags) else given.operands[1:]


def _unwrapped(program: str, words: list[str], shell: Shell) -> tuple[list[str], Shell]:
    """The command that a wrapper runs, and the state in which it does."""
    start, takes_value = 0, _WRAPPERS[program].split()
    while start < len(words) and (words[start][:1] in "-0123456789" or words[start].partition("=")[1]):
        start += 2 if words[start] in takes_value else 1
    own, wrapped = Arguments(words[:start], _WRAPPERS[program]), words[start:]
    if program == "command" and own.flags.keys() & {"-v", "-V"}:
        return [], shell
    if program == "xargs" and wrapped:
        attached = [each[2:] for each in words[:start] if each.startswith("-I") and each[2:]]
        mark = next(iter(attached or own.value("-I")), None)
        return [each.replace(mark, UNKNOWN) for each in wrapped] if mark else [*wrapped, UNKNOWN], shell
    settings = dict(each.split("=", 1) for each in own.operands if "=" in each)
    folder = shell.path(next(iter(own.value("-C -D --chdir")), "."))
    return wrapped, Shell(shell.disk, folder, shell.variables | {name: [each] for name, each in settings.items()})


def _script_of_shell(words: list[str], stdin: str) -> str:
    """What follows `-c`, or else what is on stdin. Nothing is known of a script in a file."""
    given = Arguments(words, "-o")
    if any(_has_letter(each, "c") for each in words if each.startswith("-")):
        return next(iter(given.operands), "")
    return "" if given.operands else stdin


def _of_find(words: list[str], shell: Shell, of_line: OfLine) -> Iterator[ToolAction]:
    first_test = next((at for at, each in enumerate(words) if each.startswith(("-", "(", "!"))), len(words))
    name = next((words[at + 1] for at, each in enumerate(words[:-1]) if each in ("-name", "-iname")), "*")
    for root in words[:first_test] or ["."]:
        found = f"{root}/{UNKNOWN}/{name.replace('*', UNKNOWN)}"
        yield from writes(shell, [found] * ("-delete" in words))
        for start in (at + 1 for at, each in enumerate(words) if each in ("-exec", "-ok")):
            end = next((at for at in range(start, len(words)) if words[at] in (";", "+")), len(words))
            if command := [each.replace("{}", found) for each in words[start:end]]:
                yield from actions_of(command, "", shell, of_line)


def _of_git(words: list[str], stdin: str, shell: Shell) -> Iterator[ToolAction]:
    with_value = "-C -c --git-dir --work-tree"
    if (verb := next(iter(Arguments(words, with_value).operands), None)) is None:
        return
    own, rest = Arguments(words[: words.index(verb)], with_value), words[words.index(verb) + 1 :]
    folder = UNKNOWN if "--work-tree" in own.flags else shell.path(next(iter(own.value("-C")), "."))
    shell, given = Shell(shell.disk, folder, {}), Arguments(rest, "-s --source")
    is_only_the_index = given.flags.keys() & {"--staged", "-S"} and not given.flags.keys() & {"--worktree", "-W"}
    if verb == "push":
        yield ToolAction("push")
    elif verb == "mv":
        yield from writes(shell, _copied("mv", given, shell))
    elif verb == "rm":
        patterns = [shell.path("*" if each in (".", "./") else each) for each in given.operands]
        matches = (
            path for each in patterns if "*" in each and UNKNOWN not in each for path in shell.disk.matches(each)
        )
        yield from writes(shell, [*matches, *map(_as_git_reads, given.operands)])
    elif verb == "restore" and not is_only_the_index:
        yield from writes(shell, map(_as_git_reads, given.operands))
    elif verb == "checkout" and "--" in rest:
        yield from writes(shell, map(_as_git_reads, rest[rest.index("--") + 1 :]))
    elif verb == "checkout" and not given.flags:
        yield from writes(shell, map(_as_git_reads, given.operands[1:]))
    elif verb == "apply" and not given.flags.keys() & {"--check", "--stat", "--numstat"}:
        yield from writes(shell, _targets("patch", [], stdin, shell))


def _as_git_reads(path: str) -> str:
    """To git, `.` means some of the tracked files, and never `.git` itself. It expands wildcards too."""
    if path.startswith(":"):
        return UNKNOWN
    return f"./{UNKNOWN}" if path in (".", "./") else path.replace("*", UNKNOWN)


def _of_xledger(words: list[str], shell: Shell, of_line: OfLine) -> Iterator[ToolAction]:
    verb = next(iter(words), "")
    if verb.startswith("policy:") and verb != "policy:show":
        yield ToolAction("settings")
    elif verb == "evidence:run":
        end = words.index("--") if "--" in words else len(words)
        wrapped = words[end + 1 :]
        for line in [*Arguments(words[:end], "--command").value("--command"), *wrapped[: len(wrapped) == 1]]:
            yield from of_line(line, shell)
        yield from actions_of(wrapped, "", shell, of_line) if wrapped[1:] else ()


def _has_letter(flags: str, letter: str) -> bool:
    """Whether a word of one-letter flags, such as `-lc`, has this one."""
    return not flags.startswith("--") and letter in flags and flags.lstrip("-").isalpha()
