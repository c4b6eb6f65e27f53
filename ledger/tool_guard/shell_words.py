"""Working out what the shell would make of a word, as far as that can be known without running anything."""

from typing import TYPE_CHECKING

from xledger.ledger.formats.shell import BARE, OUTPUT, QUOTED, Part, Word, spelled

if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Protocol

    class Disk(Protocol):
        """What it takes to know which files a shell command means. Paths are absolute."""

        folder: str
        """Where the command starts."""
        variables: Mapping[str, str]
        """Those that the agent's shell is sure to have."""

        def top_of_repository(self, folder: str) -> str | None: ...
        def is_folder(self, path: str) -> bool: ...
        def matches(self, pattern: str) -> list[str]: ...


UNKNOWN = "\0"
"""Stands in a word for a piece that only the shell can know. No real word can hold it."""

_WILDCARDS = frozenset("*?[")
_MOST_WORDS = 1000
"""That one word may expand to. Past it the word counts as unknown."""
_LONGEST_VALUE = 4096


class Shell:
    """The state of a shell at one point in a line."""

    def __init__(self, disk: "Disk", folder: str, variables: dict[str, list[str]]) -> None:
        self.disk, self.folder = disk, folder
        self.variables = variables
        """Each has one value, except that of a `for` loop, which has all that it takes."""

    def copy(self) -> "Shell":
        return Shell(self.disk, self.folder, dict(self.variables))

    def doubt(self, earlier: "Shell") -> None:
        """Forget what has changed since, because the commands that changed it may not have run."""
        self.folder = self.folder if self.folder == earlier.folder else UNKNOWN
        self.variables = {name: each for name, each in self.variables.items() if earlier.variables.get(name) == each}

    def forget(self) -> None:
        """After a command that could have changed anything. A line that has not moved is taken to stay put."""
        self.folder, self.variables = self.folder if self.folder == self.disk.folder else UNKNOWN, {}

    def path(self, word: str) -> str:
        """The word as an absolute path. It starts with UNKNOWN if it could lead anywhere."""
        return word if word.startswith(("/", UNKNOWN)) or word[1:2] == ":" else f"{self.folder}/{word}"

    def is_folder(self, word: str) -> bool:
        return UNKNOWN not in self.path(word) and self.disk.is_folder(self.path(word))

    def text(self, word: Word) -> str:
        """As in an assignment, where nothing is split or matched against files."""
        text = "".join(text for text, _ in self._pieces(word))
        return text if len(text) <= _LONGEST_VALUE else UNKNOWN

    def expand(self, word: Word) -> list[str]:
        """A glob gives the files that it matches now, and then itself, with UNKNOWN for each wildcard."""
        if len(word) == 1 and word[0].kind == BARE and word[0].text.isalnum():
            return [word[0].text]
        spellings = _without_braces(word)
        if len(spellings) > _MOST_WORDS:
            return [UNKNOWN]
        return [each for spelling in spellings for field in self._fields(spelling) for each in self._globbed(field)]

    def _fields(self, word: Word) -> list[list[tuple[str, bool]]]:
        fields: list[list[tuple[str, bool]]] = [[]]
        for text, is_bare in self._pieces(word):
            first, *rest = text.split(" ") if is_bare else [text]
            fields[-1].append((first, is_bare))
            fields += ([(each, True)] for each in rest)
        return [field for field in fields if any(text or not is_bare for text, is_bare in field)]

    def _globbed(self, field: list[tuple[str, bool]]) -> list[str]:
        text = "".join(text for text, _ in field)
        if text.startswith("-") or not any(is_bare and _has_wildcard(text) for text, is_bare in field):
            return [text]
        pattern = self.path(text)
        matches = [] if UNKNOWN in pattern else self.disk.matches(pattern)
        return [*matches, self.path("".join(UNKNOWN if char in _WILDCARDS else char for char in text))]

    def _pieces(self, word: Word) -> list[tuple[str, bool]]:
        """The text of each part, and whether the shell goes on to split it and to match it against files."""
        pieces = [(self._text_of(part), part.kind != QUOTED and not part.is_quoted) for part in word]
        if word and word[0].kind == BARE and word[0].text.startswith("~"):
            user, slash, rest = word[0].text.partition("/")
            pieces[:1] = [(self._value("HOME") if user == "~" else UNKNOWN, False), (slash + rest, True)]
        return pieces

    def _text_of(self, part: Part) -> str:
        if part.kind in (BARE, QUOTED):
            return part.text
        if part.kind == OUTPUT:
            is_one_command = len(part.script) == 1 and part.script[0].words
            return self._output(list(map(self.text, part.script[0].words))) if is_one_command else UNKNOWN
        name, _, default = part.text.partition(":-")
        if name == "TMPDIR" and default.startswith("/") and name not in self.variables:
            return default
        return self._value(name)

    def _value(self, name: str) -> str:
        values = [self.folder] if name == "PWD" else self.variables.get(name, [])
        return values[0] if len(values) == 1 else UNKNOWN

    def _output(self, words: list[str]) -> str:
        """Of the commands by which agents usually come by a path."""
        if words == ["pwd"]:
            return self.folder
        if words == ["git", "rev-parse", "--show-toplevel"] and self.is_folder("."):
            return self.disk.top_of_repository(self.folder) or UNKNOWN
        if words[0] != "mktemp" or any(each.startswith(("-p", "--tmpdir=")) for each in words):
            return UNKNOWN
        template = next((each for each in words[1:] if not each.startswith("-")), None)
        if template and not {"-t", "--tmpdir"} & set(words):
            return self.path(template)
        return f"{self.variables.get('TMPDIR', ['/tmp'])[0]}/{template or 'tmp.XXXXXXXXXX'}"


def assignment_in(word: Word) -> tuple[str, Word] | None:
    """The name and the value, if the word is an assignment."""
    name, equals, rest = word[0].text.partition("=") if word and word[0].kind == BARE else ("", "", "")
    if not (equals and name.removesuffix("+").isidentifier()):
        return None
    return (name[:-1], [Part(OUTPUT)]) if name.endswith("+") else (name, [Part(BARE, rest), *word[1:]])


def keyword_in(word: Word) -> str:
    """The word, if it is spelled so that it could be a keyword."""
    return spelled(word) if len(word) == 1 and word[0].kind == BARE else ""


def _has_wildcard(text: str) -> bool:
    return "*" in text or "?" in text or ("[" in text and "]" in text)


def _without_braces(word: Word) -> list[Word]:
    """`a.{py,md}` is two words, and `{1..9}` counts as a wildcard. It stops once there are too many."""
    for number, part in enumerate(word):
        before, _, rest = part.text.partition("{")
        choices, closing, after = rest.partition("}")
        if part.kind == BARE and closing and ".." in choices and "," not in choices:
            return _without_braces([*word[:number], Part(BARE, f"{before}*{after}"), *word[number + 1 :]])
        if part.kind == BARE and closing and "," in choices:
            found: list[Word] = []
            for choice in choices.split(","):
                if len(found) <= _MOST_WORDS:
                    found += _without_braces([*word[:number], Part(BARE, before + choice + after), *word[number + 1 :]])
            return found
    return [word]
