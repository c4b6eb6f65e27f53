"""Finding the simple commands in a shell line, without running it.

This recognises what an agent plainly writes, and the command that `xledger evidence:run` wraps.
It does not see into `bash -c`, scripts or aliases.
"""

import re
from typing import NamedTuple

_HEREDOC = r"<<-?[ \t]*(['\"]?)(\w+)\1[^\n]*(?P<body>\n(?s:.*?)(?:\n[ \t]*\2(?=\n|\Z)|\Z))"
_TOKEN = r"""(?P<redirect>\d*(?:&>|[<>])[<>&|]*-?)|(?P<break>[;&|()`\n])|(?P<comment>\#[^\n]*)|\\\n
    |(?P<word>(?:'[^']*+'|"(?:\\.|[^"\\])*+"|\\.|[^\s;&|()`<>])++)"""
_QUOTING = r"""'([^']*)'|"((?:\\.|[^"\\])*)"|\\([^\w.])"""
_PREFIXES = {
    *("{", "!", "if", "then", "elif", "else", "while", "until", "do"),
    *("env", "command", "exec", "time", "timeout", "nice", "ionice", "nohup", "stdbuf", "setsid", "sudo", "xargs"),
}
"""Keywords and wrappers that can stand before the name of the program that is really run."""
_FLAGS_WITH_VALUE = ("-u", "-g", "-s", "-k", "-C", "-I", "--user", "--unset", "--signal")
"""The flags of those wrappers whose value is a word. A value that is a number is skipped anyway."""


class Command(NamedTuple):
    words: list[str]
    """Without quotes, redirections, or anything in front of the program's name."""
    end: int
    """Where its last word ends in the line."""

    @property
    def program(self) -> str:
        return self.words[0].replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")

    @property
    def runs_another(self) -> bool:
        return self.program == "xledger" and self.words[1:2] == ["evidence:run"]


def commands(line: str) -> list[Command]:
    found, words, end = [], list[str](), 0
    after_redirect = after_flag = False
    for token in re.finditer(_TOKEN, _without_heredocs(line) + "\n\n", re.VERBOSE | re.DOTALL):
        word = token["word"]
        if words and (token["break"] or (word == "--" and Command(words, end).runs_another)):
            found.append(Command(words, end))
            words = []
        elif word and not after_redirect:
            is_before_program = not words and (after_flag or _is_prefix(word))
            if not is_before_program:
                words.append(_unquoted(word))
                end = token.end()
        after_redirect, after_flag = bool(token["redirect"]), word in _FLAGS_WITH_VALUE
    return found


def _without_heredocs(line: str) -> str:
    """The text of each here-document becomes spaces, so that every command keeps its position in the line."""
    if "<<" not in line:
        return line
    return re.sub(_HEREDOC, lambda found: found[0].removesuffix(found["body"]) + " " * len(found["body"]), line)


def _is_prefix(word: str) -> bool:
    is_setting = "=" in word and word.partition("=")[0].isidentifier()
    return word in _PREFIXES or word[0] == "-" or word[0].isdecimal() or is_setting


def _unquoted(word: str) -> str:
    if not any(mark in word for mark in "'\"\\"):
        return word
    return re.sub(_QUOTING, lambda found: found[1] or found[2] or found[3] or "", word)
