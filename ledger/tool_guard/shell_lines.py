"""Following a shell line from command to command, to find what each would do.

It keeps track of `cd` and of variables. What they change is forgotten once it is no longer sure that they ran.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from xledger.ledger.formats.shell import VARIABLE, Command, Script, Word, parse, program_of, spelled
from xledger.ledger.tool_guard import shell_programs
from xledger.ledger.tool_guard.actions import ToolAction
from xledger.ledger.tool_guard.shell_words import UNKNOWN, Shell, assignment_in, keyword_in

if TYPE_CHECKING:
    from xledger.ledger.tool_guard.shell_words import Disk

_OPENERS = ("if", "while", "until", "for", "case", "select", "{")
_BRANCHES = ("elif", "else")
_CLOSERS = ("fi", "done", "esac", "}")
_KEYWORDS = (*_OPENERS, *_BRANCHES, *_CLOSERS, "then", "do", "!", "function")
_DECLARERS = ("export", "local", "declare", "readonly", "typeset")
_MOVERS = ("cd", "pushd", "popd", "set-location")
_BUILTIN_WRAPPERS = ("command", "builtin", "time")
_READERS = ("read", "unset", "printf", "mapfile", "readarray", "getopts")
"""They set the variables that they name."""
_RUNNERS = ("eval", "source", ".", "builtin")
"""They run more in the same shell."""
_WRITING = (">", ">>", ">|", "&>", "&>>", "<>", ">&")


def actions_in(line: str, disk: "Disk") -> list[ToolAction]:
    variables = {name: [value] for name, value in disk.variables.items()} | {"null": ["/dev/null"]}  # PowerShell's
    return list(_of_script(parse(line), Shell(disk, disk.folder, variables)))


def _of_script(script: Script, shell: Shell) -> Iterator[ToolAction]:
    blocks = _Blocks()
    sure, joiner = shell.copy(), ";"  # the state that holds, whatever the rest of this list of `&&` and `||` does
    for command in script:
        words = blocks.follow(command.words, shell)
        is_apart = "|" in (joiner, command.joiner) or command.joiner == "&"  # it then has a shell of its own
        before = shell.copy()
        actions = list(_of_command(command, words, shell.copy() if is_apart else shell))
        blocks.has_acted |= bool(actions)
        yield from actions
        if words and keyword_in(words[0]) in blocks.functions:
            shell.forget()
        if joiner in (";", "&") or len(words) < len(command.words):
            has_failed_cd = shell.folder != before.folder and not shell.is_folder(".")
            sure = before if has_failed_cd else shell.copy()
        if (joiner := command.joiner) not in ("&&", "|"):
            shell.doubt(sure)
    if blocks.has_drifting_loop:
        yield ToolAction("write", by_shell=True)


class _Blocks:
    """The `if`s, loops and functions of one script."""

    def __init__(self) -> None:
        self._open: list[Shell] = []
        """The state at the start of each."""
        self.functions: set[str] = set()
        self.has_acted = False
        self.has_drifting_loop = False
        """Whether a loop changes a folder or a variable that its writes may use. Only its first turn is followed."""

    def follow(self, words: list[Word], shell: Shell) -> list[Word]:
        """Open and close blocks as the command's first words say. Returns the words that are left to run."""
        while words and (keyword := keyword_in(words[0])) in _KEYWORDS:
            words = words[1:]
            if keyword == "function" and words:
                self.functions.add(keyword_in(words[0]))
                words = words[1:]
            elif keyword in _OPENERS:
                self._open.append(shell.copy())
            elif self._open and keyword in (*_BRANCHES, *_CLOSERS):
                start = self._open[-1] if keyword in _BRANCHES else self._open.pop()
                shell.doubt(start)
                has_drifted = (shell.folder, shell.variables) != (start.folder, start.variables)
                self.has_drifting_loop |= keyword == "done" and has_drifted and self.has_acted
            if keyword in ("for", "select") and words:
                shell.variables[keyword_in(words[0])] = [each for word in words[2:] for each in shell.expand(word)]
            if keyword in ("for", "select", "case"):
                return []
        return words


def _of_command(command: Command, words: list[Word], shell: Shell) -> Iterator[ToolAction]:
    targets = [word for operator, word in command.redirections if operator in _WRITING and not _is_descriptor(word)]
    parts = [part for word in (*command.words, *targets) for part in word]
    for script in filter(None, (command.subshell, *(part.script for part in parts))):
        yield from _of_script(script, shell.copy())
    assignments = _leading_assignments(words)
    words = words[len(assignments) :]
    looped = next((part.text for part in parts if part.kind == VARIABLE and shell.variables.get(part.text, [])[1:]), "")
    for each in _for_each_value(shell, looped):
        yield from shell_programs.writes(each, [path for word in targets for path in each.expand(word)])
        if expanded := [text for word in words for text in each.expand(word)]:
            yield from shell_programs.actions_of(expanded, command.here_text, each, _of_line)
    _change_state(shell, words, assignments)


def _of_line(line: str, shell: Shell) -> Iterator[ToolAction]:
    return _of_script(parse(line), shell.copy())


def _for_each_value(shell: Shell, looped: str) -> Iterator[Shell]:
    """One turn of a loop for each value of its variable. The variables of outer loops stay unknown."""
    if not looped:
        yield shell
    for value in shell.variables.get(looped, ()):
        yield Shell(shell.disk, shell.folder, shell.variables | {looped: [value]})


def _change_state(shell: Shell, words: list[Word], assignments: list[tuple[str, Word]]) -> None:
    program, rest = program_of(spelled(words[0])) if words else "", [spelled(each) for each in words[1:]]
    if not words or (program in _DECLARERS and not any(each.startswith("-") for each in rest)):
        for name, value in [*assignments, *filter(None, map(assignment_in, words))]:
            shell.variables[name] = [shell.text(value)]
    elif program in _MOVERS:
        folders = [each for word in words[1:] for each in shell.expand(word) if not each.startswith("-")]
        shell.folder = shell.path(folders[0]) if len(folders) == 1 else UNKNOWN
    elif program in _BUILTIN_WRAPPERS and not set(rest).isdisjoint(_MOVERS):
        shell.folder = UNKNOWN
    elif program in _READERS:
        shell.variables = {name: each for name, each in shell.variables.items() if name not in rest}
    elif program in (*_DECLARERS, *_RUNNERS) or program.startswith("$"):
        shell.forget()


def _leading_assignments(words: list[Word]) -> list[tuple[str, Word]]:
    found = []
    for word in words:
        if (assignment := assignment_in(word)) is None:
            break
        found.append(assignment)
    return found


def _is_descriptor(word: Word) -> bool:
    """As in `2>&1`."""
    return keyword_in(word).rstrip("-").isdecimal() or keyword_in(word) == "-"
