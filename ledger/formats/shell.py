"""Reading a shell line into commands, without running it. It never fails: what bash would reject is read loosely.

Loading tree-sitter's bash grammar would take the hook well past its speed target.
Keywords such as `if` and `done` are left as the first words of commands.
"""

BARE, QUOTED, VARIABLE, OUTPUT = "bare", "quoted", "variable", "output"
"""The kinds of part in a word. OUTPUT is that of a command, as in `$(date)`."""

_BLANKS = " \t\r"
_WORD_ENDS = frozenset(" \t\r\n;&|()<>")
_SPECIAL = _WORD_ENDS | frozenset("'\"\\$`")
_SPECIAL_IN_QUOTES = frozenset('"\\$`')
_SPECIAL_WITH_ESCAPES = frozenset("'\\")
_JOINERS = ("&&", "||", "|&", ";;", ";", "&", "|", "\n")
_REDIRECTIONS = ("&>>", "<<<", "<<-", "&>", ">>", ">|", ">&", "<<", "<&", "<>", ">", "<")
_PREFIXES = ("if", "then", "else", "do", "!", "{", "env", "command", "exec", "time", "timeout", "nice")


class Part:
    def __init__(self, kind: str, text: str = "", *, is_quoted: bool = False, script: "Script | None" = None) -> None:
        self.kind, self.is_quoted, self.script = kind, is_quoted, script or []
        self.text = text
        """For a variable, all that stands between its braces."""


Word = list[Part]


class Command:
    """Plain classes, since making a NamedTuple class takes time that every shell call would pay."""

    def __init__(self) -> None:
        self.words: list[Word] = []
        self.ends: list[int] = []
        """Where in the line each word ends."""
        self.redirections: list[tuple[str, Word]] = []
        self.here_text = ""
        """The here-document on its stdin."""
        self.subshell: Script = []
        self.joiner = ";"
        """The operator that follows it."""


Script = list[Command]


def parse(line: str) -> Script:
    return _Reader(line).script()


def spelled(word: Word) -> str:
    """The word without its quotes, and with nothing expanded."""
    return "".join(f"${part.text}" if part.kind in (VARIABLE, OUTPUT) else part.text for part in word)


def program_of(path: str) -> str:
    """A program's bare name."""
    name = path.replace("\\", "/").rpartition("/")[2].lower()
    return name.rpartition(".")[0] if name.endswith((".exe", ".cmd", ".js")) else name


def start_of_program(words: list[str]) -> int:
    """How many of a command's first words are settings, keywords or plain wrappers such as `timeout 60`."""
    for at, word in enumerate(words):
        is_setting = "=" in word and word.partition("=")[0].isidentifier()
        if not (word in _PREFIXES or word[:1].isdecimal() or is_setting):
            return at
    return len(words)


def _unknown(text: str) -> Part:
    """An expression whose value is not worked out. It stands as a variable, since no one command gives that value."""
    return Part(VARIABLE, "?", script=_commands_within(text))


def _commands_within(text: str) -> Script:
    if "$(" not in text and "`" not in text:
        return []
    return [command for part in _Reader(text.replace('"', " ")).in_double_quotes() for command in part.script]


class _Reader:
    def __init__(self, line: str) -> None:
        self._line, self._at = line, 0
        self._here_documents: list[tuple[Command, str]] = []
        """Those whose text starts on the next line, each with the word that ends it."""

    def script(self, *, is_nested: bool = False) -> Script:
        """Read to the end or, if nested, to the closing parenthesis."""
        found, command = [], Command()
        while char := self._next_token():
            if char == ")" and is_nested:
                self._at += 1
                break
            if self._read_into(command, char):
                continue
            joiner = self._take(*_JOINERS) or (self._take(")") and ";")
            if command.words or command.redirections or command.subshell:
                command.joiner = {"\n": ";", ";;": ";", "|&": "|"}.get(joiner, joiner)
                found.append(command)
                command = Command()
            if joiner == "\n":
                self._read_here_documents()
        return [*found, command] if command.words or command.redirections or command.subshell else found

    def _read_into(self, command: Command, char: str) -> bool:
        """Add the next piece to the command. Returns False at an operator that ends it."""
        if test := self._test():
            command.words += ([Part(BARE, "test")], [test])
            command.ends += (self._at, self._at)
        elif self._take("("):
            inner = self.script(is_nested=True)
            is_array = bool(command.words) and spelled(command.words[-1]).endswith("=")
            if is_array:
                command.words[-1].append(Part(OUTPUT))
            elif command.words and not inner:
                if spelled(command.words[0]) != "function":  # `f()` is read as `function f`
                    command.words.insert(-1, [Part(BARE, "function")])
                    command.ends.append(self._at)
            else:
                command.subshell += inner
        elif self._take("<(", ">("):
            command.words.append([Part(QUOTED, "/dev/fd/"), Part(OUTPUT, script=self.script(is_nested=True))])
            command.ends.append(self._at)
        elif operator := self._take(*_REDIRECTIONS):
            self._read_redirection(command, operator)
        elif char in _WORD_ENDS:
            return False
        else:
            word = self._word()
            is_descriptor = self._line.startswith(("<", ">"), self._at) and spelled(word).isdecimal()
            if not is_descriptor:
                command.words.append(word)
                command.ends.append(self._at)
        return True

    def _test(self) -> Part | None:
        """A `[[ ... ]]` or a `(( ... ))`. In those `<` and `>` compare, but a command can still be run."""
        if self._take("[[ "):
            return _unknown(self._skip_to(" ]]"))
        return self._arithmetic("((")

    def _arithmetic(self, opening: str) -> Part | None:
        """None too where the two parentheses close apart, as those of two subshells do."""
        if not self._line.startswith(opening, self._at):
            return None
        start = end = self._at + len(opening)
        depth = 1
        while end < len(self._line) and (depth := depth + {"(": 1, ")": -1}.get(self._line[end], 0)):
            end += 1
        if not self._line.startswith("))", end):
            return None
        self._at = end + 2
        return _unknown(self._line[start:end])

    def _read_redirection(self, command: Command, operator: str) -> None:
        self._next_token()
        word = [] if self._line.startswith(("<(", ">("), self._at) else self._word()
        if operator in ("<<", "<<-"):
            self._here_documents.append((command, spelled(word)))
        elif operator == "<<<":
            command.here_text = spelled(word)
        command.redirections.append((operator, word))

    def _read_here_documents(self) -> None:
        for command, last_line in self._here_documents:
            start = end = self._at
            while self._at < len(self._line) and self._skip_to("\n").strip() != last_line:
                end = self._at
            command.here_text = self._line[start:end]
        self._here_documents.clear()

    def _word(self) -> Word:
        word: Word = []
        while (char := self._line[self._at : self._at + 1]) and char not in _WORD_ENDS:
            if self._take("'"):
                word.append(Part(QUOTED, self._skip_to("'")))
            elif self._take("$'"):
                word.append(self._with_escapes())
            elif self._take('"'):
                word += self.in_double_quotes()
            elif self._take("\\"):
                word.append(Part(QUOTED, self._escaped()))
            else:
                word.append(self._expansion(is_quoted=False) or Part(BARE, self._run(_SPECIAL)))
        return word

    def in_double_quotes(self) -> Word:
        word = [Part(QUOTED)]
        while self._at < len(self._line) and not self._take('"'):
            if self._take("\\"):
                word.append(Part(QUOTED, "" if self._take("\n") else self._take(*_SPECIAL_IN_QUOTES) or "\\"))
            else:
                word.append(self._expansion(is_quoted=True) or Part(QUOTED, self._run(_SPECIAL_IN_QUOTES)))
        return word

    def _with_escapes(self) -> Part:
        """What follows `$'`. If it has any escape, its text is not worked out."""
        text, has_escapes = self._run(_SPECIAL_WITH_ESCAPES), False
        while self._take("\\"):
            self._at, has_escapes = self._at + 1, True
            self._run(_SPECIAL_WITH_ESCAPES)
        self._take("'")
        return Part(OUTPUT) if has_escapes else Part(QUOTED, text)

    def _escaped(self) -> str:
        """Before a letter or a dot a backslash is kept, since there it is most likely part of a Windows path."""
        char = self._line[self._at : self._at + 1]
        self._at += 1
        return f"\\{char}" if char.isalnum() or char in "._" else char.strip("\n")

    def _expansion(self, *, is_quoted: bool) -> Part | None:
        if arithmetic := self._arithmetic("$(("):
            return arithmetic
        if self._take("$("):
            return Part(OUTPUT, is_quoted=is_quoted, script=self.script(is_nested=True))
        if self._take("`"):
            return Part(OUTPUT, is_quoted=is_quoted, script=parse(self._skip_to("`")))
        if self._take("${"):
            text = self._skip_to("}")
            return Part(VARIABLE, text, is_quoted=is_quoted, script=_commands_within(text))
        if self._line[self._at] != "$":
            return None
        start = end = self._at + 1
        while (char := self._line[end : end + 1]).isalnum() or char == "_":
            end += 1
        if end == start and char and char in "$?!#@*-":
            end += 1
        self._at = end
        return Part(VARIABLE, self._line[start:end], is_quoted=is_quoted) if end > start else Part(QUOTED, "$")

    def _next_token(self) -> str:
        """Pass blanks and comments. Returns the next character, which is empty at the end."""
        while self._take(*_BLANKS, "\\\n"):
            pass
        if self._line.startswith("#", self._at):
            end = self._line.find("\n", self._at)
            self._at = len(self._line) if end < 0 else end
        return self._line[self._at : self._at + 1]

    def _take(self, *choices: str) -> str:
        """Pass the first of these that comes next, and return it."""
        if not self._line.startswith(choices, self._at):
            return ""
        found = next(each for each in choices if self._line.startswith(each, self._at))
        self._at += len(found)
        return found

    def _skip_to(self, closing: str) -> str:
        """Pass the next `closing`, and return what stood before it."""
        start, end = self._at, self._line.find(closing, self._at)
        end = len(self._line) if end < 0 else end
        self._at = end + len(closing)
        return self._line[start:end]

    def _run(self, stops: frozenset[str]) -> str:
        start = self._at
        while self._at < len(self._line) and self._line[self._at] not in stops:
            self._at += 1
        return self._line[start : self._at]
