"""A plan written in Markdown: one scope under its `#` heading, and any stories of it under `##` headings.

Below a heading come lines such as `Priority: high`, a description, and criteria as checkboxes. docs/planning.md has
an example.
"""

import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import pairwise, takewhile

from markdown_it import MarkdownIt

from xledger.ledger.formats.exact_json import Unreadable, decode, normal
from xledger.ledger.formats.xbrief import plain_key
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.wording import one_line

MAX_BYTES = 1 << 20
MAX_STORIES = 500
MAX_LINE = 4000
"""Characters in a heading, a field or a criterion. Prose has no such limit."""

LABELS = {
    "rank": ("Rank",),
    "priority": ("Priority",),
    "tags": ("Tags", "Tag", "Labels"),
    "assignee": ("Assignee", "Owner", "Assigned to"),
    "due": ("Due", "Due date", "Deadline"),
    "parent": ("Parent",),
    "depends_on": ("Depends on", "Dependencies", "Blocked by", "Depends", "After"),
    "file_scope": ("Files", "File scope"),
    "commands": ("Acceptance command", "Acceptance commands"),
}
"""How each field is labelled in a file, its usual label first."""
_FIELD_OF = {plain_key(label): name for name, labels in LABELS.items() for label in labels} | {"check": "check"}
_CRITERIA = ("criteria", "acceptance", "acceptancecriteria", "donewhen")
_STORIES = ("stories", "userstories", "tasks")
_PROSE = (
    *("description", "overview", "summary", "background", "context", "why", "motivation", "problem", "goal", "goals"),
    *(
        "nongoals",
        "outofscope",
        "notes",
        "risks",
        "openquestions",
        "assumptions",
        "rollout",
        "rolloutplan",
        "references",
    ),
)

_ENTRY = re.compile(r"(\s*)(?:[-*+]|[0-9]{1,9}[.)])\s+(?:\[([ xX]?)\](?:\s+|$))?(.*)")
_LABELLED = re.compile(r"\s*(?:[-*+]\s+)?[*_]{0,2}([A-Za-z][A-Za-z _-]{1,24}?)[*_]{0,2}\s*:(?:\*\*|__)?(.*)")
_BEFORE_A_CHECK = " \t(,;-\u2013\u2014"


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
    reader = _Reader(text.replace("\N{NO-BREAK SPACE}", " "))  # as text that is pasted from a web page has
    reader.read()
    if not reader.found:
        raise Unreadable("it has no heading; start it with `# TITLE`")
    if len(reader.found) > MAX_STORIES + 1:
        raise Unreadable(f"it has more than {MAX_STORIES} stories")
    return reader.found


def unquoted(text: str) -> str:
    """Without the backticks round it, if it is one span of code."""
    text = text.strip()
    ticks = text[: len(text) - len(text.lstrip("`"))]
    inner = text[len(ticks) : -len(ticks)] if ticks and text.endswith(ticks) else ""
    return inner.strip() if inner and ticks not in inner else text


class _Heading(NamedTuple):
    level: int
    title: str

    @property
    def key(self) -> str:
        return plain_key(self.title.strip("*_:"))


class _Reader:
    def __init__(self, text: str) -> None:
        self.found: list[Section] = []
        self._lines = text.split("\n")
        self._headings: dict[int, _Heading] = {}
        self._verbatim, self._skipped = set[int](), set[int]()
        self._lists_criteria = False
        """Whether a plain list holds criteria here."""
        self._entry: Entry | None = None
        """The criterion that the next line may go on with."""
        self._open_field: str | None = None
        """The field whose label stood alone, so that a list may give its values."""
        self._aside: str | None = None
        """The heading, such as `## Notes`, that has followed a story and is no story itself."""
        self._parts: list[int] = []
        """The lines of the current story's own headings."""
        for token, following in pairwise([*MarkdownIt("commonmark").disable("inline").parse(text), None]):
            span = range(*token.map) if token and token.map else range(0)
            if token and following and token.type == "heading_open" and token.level == 0:
                self._note_heading(span, _Heading(int(token.tag[1]), one_line(following.content)), token.markup)
            elif token and token.type == "fence":
                self._verbatim.update(span)
            elif token and token.type == "html_block" and re.fullmatch(r"(?s)\s*<!--.*-->\s*", token.content):
                self._skipped.update(span)
        self._story_level, self._stories = self._find_stories()

    def _note_heading(self, span: range, heading: _Heading, markup: str) -> None:
        """A rule of dashes straight under a field is meant as a rule, although Markdown reads it as an underline."""
        if not (markup == "-" and any(_field_in(self._lines[each]) for each in span)):
            self._headings[span[0]] = heading
            self._skipped.update(span[1:])

    def _find_stories(self) -> tuple[int, set[int]]:
        """The level of the stories' headings, and their lines. A heading `Stories` says just which those are."""
        top, *rest = [*self._headings.items()] or [(0, _Heading(1, ""))]
        level = top[1].level + 1
        start = next((n for n, (_, each) in enumerate(rest) if each.key in _STORIES and each.level <= level), None)
        if start is not None:
            own, rest = rest[start][1].level, rest[start + 1 :]
            if below := list(takewhile(lambda each: each[1].level > own, rest)):
                return below[0][1].level, {index for index, each in below if each.level <= below[0][1].level}
        return level, {index for index, each in rest if each.level <= level and each.key not in _PROSE}

    def read(self) -> None:
        for index, line in enumerate(self._lines):
            if index in self._headings:
                self._read_heading(index + 1, self._headings[index])
            elif index in self._skipped:
                continue
            elif not self.found:
                if line.strip():
                    raise Unreadable(f"line {index + 1}: the plan must start with its title, as `# TITLE`")
            elif index in self._verbatim:
                self._entry = None
                self._prose.append(line.rstrip())
            else:
                self._read_line(index + 1, line)

    @property
    def _prose(self) -> list[str]:
        return self.found[0 if self._aside else -1].prose

    def _read_heading(self, number: int, heading: _Heading) -> None:
        (level, title), key = heading, heading.key
        self._entry, self._open_field, self._lists_criteria = None, None, key in _CRITERIA
        if not _short(number, title):
            raise Unreadable(f"line {number}: the heading is blank")
        if not self.found:
            self.found.append(Section(number, title))
        elif level == 1:
            raise Unreadable(f"line {number}: a plan has one `#` heading; give each story a `##` heading")
        elif number - 1 in self._stories and key not in _CRITERIA:
            numbered = re.fullmatch(r"(?:story\s+)?([0-9]{1,3})[.):]\s+(.+)", title, re.IGNORECASE)
            self.found.append(Section(number, numbered[2], numbered[1]) if numbered else Section(number, title))
            self._aside, self._parts = None, []
        else:
            if level <= self._story_level and len(self.found) > 1:
                self._aside = title
            if key not in (*_CRITERIA, *_STORIES, "description"):
                self._prose.append(f"{'#' * level} {title}")
                self._parts.append(number)

    def _read_line(self, number: int, line: str) -> None:
        entry, named = _ENTRY.fullmatch(line), _field_in(line, is_below_a_criterion=self._entry is not None)
        if not line.strip() or re.fullmatch(r"\s*(-{3,}|\*{3,})\s*", line):
            self._prose.extend([""] * (self._prose[-1:] != [""]))
            return
        open_field, self._open_field = self._open_field, None
        if named and not (entry and self._is_criterion(entry) and named[0] != "check"):
            self._read_field(named[0], Value(number, named[1]))
            self._open_field = None if named[1] else named[0]
        elif open_field and entry and entry[2] is None:
            self._read_field(open_field, Value(number, entry[3].strip()))
            self._open_field = open_field
        elif plain_key(line.strip().strip("*_:")) in _CRITERIA:
            self._lists_criteria = True
        elif entry and self._is_criterion(entry):
            self._read_criterion(number, entry)
        elif self._entry and (line[0].isspace() or self._lines[number - 2].strip()):
            _require_no_misspelling(number, line)
            self._entry.title = _short(number, f"{self._entry.title} {one_line(line)}")
        else:
            _require_no_misspelling(number, line)
            self._entry, self._lists_criteria = None, self._lists_criteria and not self.found[-1].criteria
            self._prose.append(line.rstrip())

    def _is_criterion(self, entry: re.Match[str]) -> bool:
        return entry[2] is not None or self._lists_criteria

    def _require_own_heading(self, number: int) -> None:
        if self._aside:
            message = f"`{self._aside}` starts no story, so it is unclear whose this is"
            raise Unreadable(f"line {number}: {message}; move it under the epic's heading, or reword that heading")

    def _read_criterion(self, number: int, entry: re.Match[str]) -> None:
        self._require_own_heading(number)
        story = self.found[-1]
        if story is not self.found[0] and story.criteria and self._parts:
            _require_one_story(number, story, self._parts)
        title, check = _short(number, one_line(entry[3])), None
        words, *rest = re.split(r"(?i)(?<=[\s(,;-])check:\s*(?=`)", entry[3].strip(), maxsplit=1)
        if rest and (span := rest[0].removesuffix(")")) != unquoted(span):
            title, check = one_line(words.rstrip(_BEFORE_A_CHECK)), unquoted(span)
        if not title:
            raise Unreadable(f"line {number}: the criterion is blank")
        self._entry = Entry(number, title, check, entry[2] in ("x", "X"))
        story.criteria.append(self._entry)

    def _read_field(self, name: str, value: Value) -> None:
        _short(value.line, value.text)
        self._require_own_heading(value.line)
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


def _require_one_story(number: int, story: Section, parts: list[int]) -> None:
    """A heading such as `## Phase 1`, with no criteria of its own, may be meant to group the stories below it."""
    if parts[0] < story.criteria[0].line < parts[-1]:
        message = f"`{story.title}` has several headings with criteria, and it is unclear whether they are stories"
        raise Unreadable(f"line {number}: {message}; give each story a heading of the same level, or take them out")


def _short(number: int, text: str) -> str:
    if len(text) > MAX_LINE:
        raise Unreadable(f"line {number}: it is over the limit of {MAX_LINE:,} characters")
    return text


def _field_in(line: str, *, is_below_a_criterion: bool = False) -> tuple[str, str] | None:
    if not (found := _LABELLED.fullmatch(line)):
        return None
    key, text = plain_key(found[1]), found[2].strip()
    # Prose uses these words too, so they give a command only if it is set as code.
    is_check = is_below_a_criterion and key in ("verify", "test", "run") and unquoted(text) != text
    return ("check", text) if is_check else (_FIELD_OF[key], text) if key in _FIELD_OF else None


def _require_no_misspelling(number: int, line: str) -> None:
    """Otherwise a mistyped field would become part of the description, and nobody would notice."""
    found = _LABELLED.fullmatch(line)
    if found and (near := get_close_matches(plain_key(found[1]), _FIELD_OF, 1, cutoff=0.83)):
        label = LABELS.get(_FIELD_OF[near[0]], ("Check",))[0]
        raise Unreadable(f"line {number}: `{found[1]}:` is no field; write `{label}:`, or reword the line")
    if line.lstrip("*_- ").startswith(("Depends on ", "Blocked by ")):
        raise Unreadable(f"line {number}: write `Depends on:`, with the colon, or reword the line")
