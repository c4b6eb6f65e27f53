"""Following a shell line from command to command, to find what each would do.

It keeps track of `cd` and of variables. What they change is forgotten once it is no longer sure that they ran.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from xledger.ledger.formats.shell import VARIABLE, Command, Script, Word, parse, program_of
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
_WRITING = (">", ">>", ">|", "&>", "&>>", "<>", ">&")


def actions_in(line: str, disk: "Disk") -> list[ToolAction]:
    variables = {name: [value] for name, value in disk.variables.items()} | {"null": ["/dev/null"]}  # PowerShell's
    return list(_of_script(parse(line), Shell(disk, disk.folder, variables)))


def _of_script(script: Script, shell: Shell) -> Iterator[ToolAction]:
    blocks: list[Shell] = []  # the state at the start of each block that is open
    sure, joiner = shell.copy(), ";"  # the state that holds, whatever the rest of this list of `&&` and `||` does
    for command in script:
        words = _after_keywords(command.words, shell, blocks)
        is_apart = "|" in (joiner, command.joiner) or command.joiner == "&"  # it then has a shell of its own
        before = shell.copy()
        yield from _of_command(command, words, shell.copy() if is_apart else shell)
        if joiner in (";", "&") or len(words) < len(command.words):
            has_failed_cd = shell.folder != before.folder and not shell.is_folder(".")
            sure = before if has_failed_cd else shell.copy()
        if (joiner := command.joiner) not in ("&&", "|"):
            shell.doubt(sure)


def _after_keywords(words: list[Word], shell: Shell, blocks: list[Shell]) -> list[Word]:
    """Open and close blocks as the command's first words say. Returns the words that are left to run."""
    while words and (keyword := keyword_in(words[0])) in _KEYWORDS:
        words = words[1:]
        if keyword in _OPENERS:
            blocks.append(shell.copy())
        elif blocks and keyword in (*_BRANCHES, *_CLOSERS):
            shell.doubt(blocks[-1] if keyword in _BRANCHES else blocks.pop())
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
    program = program_of(keyword_in(words[0])) if words else None
    if program is None or program in _DECLARERS:
        for name, value in [*assignments, *filter(None, map(assignment_in, words))]:
            shell.variables[name] = [shell.text(value)]
    elif program in ("cd", "pushd", "popd", "set-location"):
        folders = [each for word in words[1:] for each in shell.expand(word) if not each.startswith("-")]
        shell.folder = shell.path(folders[0]) if len(folders) == 1 else UNKNOWN
    elif program in ("eval", "source", "."):
        shell.variables.clear()
    elif program in ("read", "unset", "printf", "mapfile"):
        for word in words:
            shell.variables.pop(keyword_in(word), None)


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
