"""A plan written in Markdown: one scope under its `#` heading, and any stories of it under `##` headings.

Below a heading come lines such as `Priority: high`, a description, and criteria as checkboxes. docs/planning.md has
an example.
"""

import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from xledger.ledger.formats.exact_json import Unreadable, decode, normal
from xledger.ledger.formats.xbrief import plain_key
from xledger.ledger.wording import one_line

MAX_BYTES = 1 << 20
MAX_STORIES = 500

LABELS = {
    "rank": ("Rank",),
    "priority": ("Priority",),
    "tags": ("Tags", "Tag", "Labels"),
    "assignee": ("Assignee",),
    "due": ("Due", "Due date"),
    "parent": ("Parent",),
    "depends_on": ("Depends on", "Dependencies", "Blocked by", "Depends"),
    "file_scope": ("Files", "File scope"),
    "commands": ("Acceptance command", "Acceptance commands", "Command", "Verify"),
}
"""How each field is labelled in a file, its usual label first."""
_FIELD_OF = {plain_key(label): name for name, labels in LABELS.items() for label in labels} | {"check": "check"}
_CRITERIA = ("criteria", "acceptance", "acceptancecriteria", "donewhen")
_STORIES = ("stories", "userstories", "tasks")
_PROSE = ("description", "overview", "background", "context", "goal", "goals", "nongoals", "notes", "outofscope")

_ENTRY = re.compile(r"(\s*)(?:[-*+]|[0-9]{1,9}[.)])\s+(?:\[([ xX]?)\](?:\s+|$))?(.*)")
_LABELLED = re.compile(r"\s*(?:[-*+]\s+)?[*_]{0,2}([A-Za-z][A-Za-z _-]{1,24}?)[*_]{0,2}\s*:(?:\*\*|__)?(.*)")
_INLINE_CHECK = re.compile(r"(.*?\S)[\s(,;\u2013\u2014-]{1,6}check:\s*(`.+`)\)?", re.IGNORECASE)


class Value(NamedTuple):
    line: int
    text: str

    def entries(self) -> list[str]:
        """Separated by commas, but not by those within braces, which a file pattern may have."""
        return list(filter(None, (unquoted(each) for each in re.split(r",(?![^{}]{0,200}\})", self.text))))


@dataclass
class Entry:
    """A criterion."""

    line: int
    title: str
    check: str | None = None
    is_ticked: bool = False
    indent: int = 0


@dataclass
class Section:
    line: int
    title: str
    number: str | None = None
    """As in the heading `## 2. Pay by card`."""
    fields: dict[str, list[Value]] = field(default_factory=dict)
    criteria: list[Entry] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)

    @property
    def description(self) -> str:
        return "\n".join(self.prose).strip()


def text_of(content: bytes) -> str:
    if len(content) > MAX_BYTES:
        raise Unreadable(f"it is over the limit of {MAX_BYTES >> 20} MiB")
    if b"\0" in content:
        raise Unreadable("it is not UTF-8 text; save the file as UTF-8")
    return normal(decode(content))


def sections(text: str) -> list[Section]:
    """The scope, and then its stories."""
    reader = _Reader(text)
    reader.read()
    if not reader.found:
        raise Unreadable("it has no heading; start it with `# TITLE`")
    if len(reader.found) > MAX_STORIES + 1:
        raise Unreadable(f"it has more than {MAX_STORIES} stories")
    return reader.found


def unquoted(text: str) -> str:
    """Without the backticks round it, if it is one span of code."""
    found = re.fullmatch(r"(`+)((?:(?!\1).)+)\1", text.strip())
    return (found[2] if found else text).strip()


class _Reader:
    def __init__(self, text: str) -> None:
        self.found: list[Section] = []
        self._lines = text.split("\n")
        self._headings: dict[int, tuple[int, str]] = {}
        self._verbatim, self._skipped = set[int](), set[int]()
        self._story_level, self._lists_criteria = 2, False
        self._entry: Entry | None = None
        """The criterion that the next line may go on with."""
        for token, following in pairwise([*MarkdownIt("commonmark").disable("inline").parse(text), None]):
            span = range(*token.map) if token and token.map else range(0)
            if token and following and token.type == "heading_open" and token.level == 0:
                self._note_heading(span, int(token.tag[1]), following.content, token.markup)
            elif token and token.type == "fence":
                self._verbatim.update(span)
            elif token and token.type == "html_block" and re.fullmatch(r"(?s)\s*<!--.*-->\s*", token.content):
                self._skipped.update(span)

    def _note_heading(self, span: range, level: int, title: str, markup: str) -> None:
        """A rule of dashes straight under a field is meant as a rule, although Markdown reads it as an underline."""
        if not (markup == "-" and any(_field_in(self._lines[each]) for each in span)):
            self._headings[span[0]] = level, one_line(title)
            self._skipped.update(span[1:])

    def read(self) -> None:
        for index, line in enumerate(self._lines):
            if index in self._headings:
                self._read_heading(index + 1, *self._headings[index])
            elif index in self._skipped:
                continue
            elif not self.found:
                if line.strip():
                    raise Unreadable(f"line {index + 1}: the plan must start with its title, as `# TITLE`")
            elif index in self._verbatim:
                self._read_fenced(index + 1, line)
            else:
                self._read_line(index + 1, line)

    def _read_heading(self, number: int, level: int, title: str) -> None:
        key, self._entry, self._lists_criteria = plain_key(title.strip("*_:")), None, False
        if not title:
            raise Unreadable(f"line {number}: the heading is blank")
        if not self.found:
            self.found.append(Section(number, title))
            self._story_level = level + 1
        elif key in _CRITERIA:
            self._lists_criteria = True
        elif level == 1:
            raise Unreadable(f"line {number}: a plan has one `#` heading; give each story a `##` heading")
        elif key in _STORIES and len(self.found) == 1:
            below = (each for index, (each, _) in self._headings.items() if index >= number)
            self._story_level = max(level, next(below, level))
        elif level <= self._story_level and key not in _PROSE:
            numbered = re.fullmatch(r"(?:story\s+)?([0-9]{1,3})[.):]\s+(.+)", title, re.IGNORECASE)
            self.found.append(Section(number, numbered[2], numbered[1]) if numbered else Section(number, title))
        elif key != "description":
            self.found[-1].prose.append(f"{'#' * level} {title}")

    def _read_fenced(self, number: int, line: str) -> None:
        self._entry = None
        self.found[-1].prose.append(line.rstrip())

    def _read_line(self, number: int, line: str) -> None:
        section, entry = self.found[-1], _ENTRY.fullmatch(line)
        if not line.strip() or re.fullmatch(r"\s*(-{3,}|\*{3,})\s*", line):
            section.prose += [""] * (section.prose[-1:] != [""])
        elif (named := _field_in(line)) and not (entry and self._is_criterion(entry) and named[0] != "check"):
            self._read_field(named[0], Value(number, named[1]))
        elif plain_key(line.strip().strip("*_:")) in _CRITERIA:
            self._lists_criteria = True
        elif entry and self._is_criterion(entry):
            self._read_criterion(number, entry)
        elif self._entry and (line[0].isspace() or self._lines[number - 2].strip()):
            _require_no_misspelling(number, line)
            self._entry.title = one_line(f"{self._entry.title} {line}")
        else:
            _require_no_misspelling(number, line)
            self._entry, self._lists_criteria = None, self._lists_criteria and not section.criteria
            section.prose.append(line.rstrip())

    def _is_criterion(self, entry: re.Match[str]) -> bool:
        return entry[2] is not None or self._lists_criteria

    def _read_criterion(self, number: int, entry: re.Match[str]) -> None:
        title, check = one_line(entry[3]), None
        if "check:" in title.lower() and (inline := _INLINE_CHECK.fullmatch(entry[3].strip())):
            title, check = one_line(inline[1]), unquoted(inline[2])
        if not title:
            raise Unreadable(f"line {number}: the criterion is blank")
        self._entry = Entry(number, title, check, entry[2] in ("x", "X"), len(entry[1].expandtabs(4)))
        self.found[-1].criteria.append(self._entry)

    def _read_field(self, name: str, value: Value) -> None:
        if name != "check":
            self._entry = None
            self.found[-1].fields.setdefault(name, []).append(value)
        elif self._entry is None or self._entry.check:
            message = "each `Check:` must follow a criterion of its own; for the whole scope, use `Acceptance command:`"
            raise Unreadable(f"line {value.line}: {message}")
        elif value.text:
            self._entry.check = unquoted(value.text)
        else:
            raise Unreadable(f"line {value.line}: give the command on the same line as `Check:`")


def _field_in(line: str) -> tuple[str, str] | None:
    found = _LABELLED.fullmatch(line)
    name = found and _FIELD_OF.get(plain_key(found[1]))
    return (name, found[2].strip()) if found and name else None


def _require_no_misspelling(number: int, line: str) -> None:
    """Otherwise a mistyped field would become part of the description, and nobody would notice."""
    found = _LABELLED.fullmatch(line)
    if found and (near := get_close_matches(plain_key(found[1]), _FIELD_OF, 1, cutoff=0.83)):
        label = LABELS.get(_FIELD_OF[near[0]], ("Check",))[0]
        raise Unreadable(f"line {number}: `{found[1]}:` is no field; write `{label}:`, or reword the line")
