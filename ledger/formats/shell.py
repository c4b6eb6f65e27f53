"""Finding the simple commands in a shell line, without running it.

This recognises what an agent plainly writes. It does not see into `bash -c`, scripts or aliases.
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
_VALUED = ("-u", "-g", "-s", "-k", "-C", "-I", "--user", "--unset", "--signal")
"""The flags of those wrappers that take a word, not a number."""


class Command(NamedTuple):
    words: list[str]
    """Without quotes, redirections, or anything in front of the program's name."""
    end: int
    """Where its last word ends in the line."""

    @property
    def program(self) -> str:
        return self.words[0].replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


def commands(line: str) -> list[Command]:
    if "<<" in line:
        line = re.sub(_HEREDOC, lambda found: found[0].removesuffix(found["body"]) + " " * len(found["body"]), line)
    found, words, end, redirected, valued = [], list[str](), 0, False, False
    for token in re.finditer(_TOKEN, line + "\n\n", re.VERBOSE | re.DOTALL):
        if token["break"]:
            found += [Command(words, end)] if words else []
            words = []
        elif token["word"] and not redirected and (words or not (_is_prefix(token["word"]) or valued)):
            words.append(_unquoted(token["word"]))
            end = token.end()
        redirected, valued = bool(token["redirect"]), token["word"] in _VALUED
    return found


def _is_prefix(word: str) -> bool:
    is_setting = "=" in word and word.partition("=")[0].isidentifier()
    return word in _PREFIXES or word[0] == "-" or word[0].isdecimal() or is_setting


def _unquoted(word: str) -> str:
    if not any(mark in word for mark in "'\"\\"):
        return word
    return re.sub(_QUOTING, lambda found: found[1] or found[2] or found[3] or "", word)
