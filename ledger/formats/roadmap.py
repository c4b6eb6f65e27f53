"""Reading a checkbox roadmap, and changing the line of one step. Lines are numbered from 0."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from xledger.ledger.formats import boxes
from xledger.ledger.formats.boxes import BOX, MARK_OF_STATE, STATE_OF_MARK
from xledger.ledger.named_tuple import NamedTuple

_PHASE = r"#{2,3}[ \t]+Phase[ \t]+([0-9]+(?:\.[0-9]+)*[a-z]?|[IVX]+|[A-Z][0-9]*)(?:[\s:—-]+(.*))?"
_NUMBER = r"([A-Z]?[0-9]+(?:\.[0-9]+)*[a-z]?)\b"
_STEP_LABEL = rf"\*\*(?:Step )?{_NUMBER}"
_KIRO = r"(?m)^\s*[-*] _Requirements?:"
_BLOCKER_FIELD = r"^[-*] \*\*([^*\n]+):\*\*(.*(?:\n(?![-*] \*\*).+)*)"
_AGENT_OWNERS = ("implementer", "council", "agent", "ai")
_LEGACY_BLOCKER = "legacy"
"""The id given to the older form of blocker: a quoted line, `> Blocked until ...`, that blocks every step."""


class Phase(NamedTuple):
    id: str
    name: str
    line: int


class Step(NamedTuple):
    line: int
    state: str
    title: str
    """Its line without the box and the annotations. This identifies it from one version of the file to the next."""
    phase: Phase
    block: str
    """Its line, and those that follow up to the next box or heading."""
    notes: dict[str, list[str]]
    """Its annotations, which are written `<!-- key: value -->`: the values of each key."""
    ref: str = ""
    """Its name on the command line."""

    def note(self, key: str) -> str | None:
        """The first value of an annotation."""
        return next(iter(self.notes.get(key, ())), None)

    @property
    def is_guarded_baseline(self) -> bool:
        """Such a step is meant to stay open."""
        return self.note("roadmap-status") == "guarded-baseline"

    @property
    def blocked_by(self) -> list[str]:
        """The ids of the blockers that it names. What follows a `|` in the annotation is a remark."""
        return [name for value in self.notes.get("blocked-by", ()) for name in _names_in(value.partition("|")[0])]

    @property
    def checks(self) -> list[tuple[str, int]]:
        """Each `verify:` command, with the exit code that it must give: 0, unless the note ends in `-> CODE`."""
        checks = []
        for note in self.notes.get("verify", ()):
            code = re.search(r"(?:->|→)\s*([0-9]{1,3})$", note)
            command = note[: code.start()].strip() if code else note
            if quoted := re.match(r"`([^`]+)`", command):
                command = quoted[1]
            if command:
                checks.append((command, int(code[1]) if code else 0))
        return checks

    @property
    def check_commands(self) -> str | None:
        """The commands of its checks, one on each line."""
        return "\n".join(command for command, _ in self.checks) or None


class Blocker(NamedTuple):
    id: str
    start: int
    end: int
    """Its section is `lines[start:end]`."""
    fields: dict[str, str]
    """From its lines of the form `- **Key:** value`, with the keys in lower case."""

    @property
    def is_open(self) -> bool:
        return not self.fields.get("status", "").lower().startswith("resolved")

    @property
    def is_settled(self) -> bool:
        """A blocker that was carried to a follow-up is marked as resolved, but its question is still unanswered."""
        return not (self.is_open or re.match(r"resolved\W+carried", self.fields["status"], re.IGNORECASE))

    @property
    def is_owned_by_person(self) -> bool:
        """Whether any of its owners is not an agent. With no owner given, it is the user's."""
        owners = re.findall(r"(?:^|[/+&]|\band\b|\bor\b)\W*(\w+)", self.fields.get("owner") or "user")
        return not all(owner.lower() in _AGENT_OWNERS for owner in owners or ["user"])

    @property
    def is_external(self) -> bool:
        """Whether only a person can clear it. An agent can clear class 0 or 1 alone, and class 2 by asking consent."""
        return self.is_owned_by_person and not re.match(r"\W*[012]\b", self.fields.get("class", ""))


class Roadmap(NamedTuple):
    front: dict[str, str]
    """The front matter. A nested key is written `outer.inner`."""
    title: str
    phases: list[Phase]
    steps: list[Step]
    strays: list[int]
    """The lines that look like boxes, and are not steps: they come before any phase, or cannot be read."""
    doubtful: list[int]
    """Those of them that may be open steps of a phase."""
    blockers: dict[str, Blocker]

    @property
    def depends_on(self) -> list[str]:
        """The names of the roadmaps that must be finished first."""
        return _names_in(self.front.get("depends", ""))

    @property
    def lines_outside_phases(self) -> list[int]:
        """`strays` as an editor numbers them, from 1."""
        return [line + 1 for line in self.strays]

    def having(self, state: str) -> list[Step]:
        return [step for step in self.steps if step.state == state]

    def unresolved_deferrals(self) -> list[Step]:
        """The deferred steps that do not say which roadmap has taken them over."""
        return [step for step in self.having("deferred") if "deferred-resolution" not in step.notes]

    def open_blockers(self) -> list[Blocker]:
        return [each for each in self.blockers.values() if each.is_open]

    def blockers_of(self, step: Step, *other_ids: str) -> list[Blocker]:
        """The blockers that the step names, those with the other ids, and a legacy one if there is one."""
        ids = {each.lower() for each in (*step.blocked_by, *other_ids, _LEGACY_BLOCKER)}
        return [each for each in self.blockers.values() if each.id.lower() in ids]

    def open_blockers_of(self, step: Step) -> list[Blocker]:
        return [each for each in self.blockers_of(step) if each.is_open]


def lines_of(text: str) -> list[str]:
    """Each line keeps its end. Unlike `str.splitlines`, this breaks only at carriage returns and line feeds."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def counts(steps: list[Step]) -> dict[str, int]:
    """How many steps are in each state, including the states that have none."""
    return dict.fromkeys(MARK_OF_STATE, 0) | Counter(step.state for step in steps)


def annotated(line: str, key: str, value: str) -> str:
    """A step's line with one more annotation. The value is escaped, so that it cannot end its own comment."""
    text = " ".join("".join(each if each.isprintable() else " " for each in value).split())
    text = text.replace("<", "&lt;").replace(">", "&gt;").replace("`", "'")
    note = f"<!-- {key}: {text} -->"
    # If a comment opens here and closes on a later line, the note must come before it.
    if unclosed := re.search(r"<!--(?!.*-->)[^`]*$", line):
        return f"{line[: unclosed.start()]}{note} {unclosed[0]}"
    return f"{line} {note}"


@lru_cache(maxsize=256)
def parse(text: str) -> Roadmap:
    # Each of these lists has one entry for each line of the file. What is left out is blanked, not removed.
    source = [line.rstrip("\r\n") for line in lines_of(text.removeprefix("\ufeff"))]
    front, body_start = _front_matter(source)
    body = [""] * body_start + source[body_start:]
    prose, indented, headings = _blocks(body)
    visible = _without_comments(prose)

    phases = _phases(visible, {line: text for line, text in headings.items() if visible[line].strip()})
    starts = sorted(
        {*headings, *(n for n, line in enumerate(visible) if BOX.match(line) or re.match(r"#{1,6}\s", line))}
    )
    is_kiros, phase_lines = bool(re.search(_KIRO, text)), [each.line for each in phases]
    steps = list[Step]()
    for start, end in _spans(starts, len(visible)):
        if (box := BOX.match(visible[start])) and (count := bisect_right(phase_lines, start)):
            block, notes = "\n".join(source[start:end]), _notes(prose[start:end], visible[start + 1 : end])
            state = STATE_OF_MARK[box[2]]
            if is_kiros and state in ("cancelled", "deferred") and state not in notes:
                state = "open"  # to Kiro these marks mean in progress and queued, and a verb would have left its note
            steps.append(Step(start, state, _step_title(source[start]), phases[count - 1], block, notes))
    counted = {each.line for each in steps}
    others = {n: body[n] if n in indented else line for n, line in enumerate(visible) if n not in counted}
    strays = [number for number, line in others.items() if boxes.looks_like_one(line)]
    doubtful = [each for each in strays if phases and each >= phases[0].line and boxes.may_be_open(others[each])]
    title = next((line[2:].strip().removeprefix("Roadmap:").strip() for line in visible if line.startswith("# ")), "")
    blockers = {each.id: each for each in _blockers(visible)}
    named = _with_refs(steps, has_phase_headings=any(re.fullmatch(_PHASE, visible[e.line].rstrip()) for e in phases))
    return Roadmap(front, title, phases, list(named), strays, doubtful, blockers)


def _spans(starts: list[int], last_end: int) -> Iterator[tuple[int, int]]:
    """The start and end of each run of lines, where one ends as the next starts."""
    return zip(starts, [*starts[1:], last_end], strict=False)


def _names_in(text: str) -> list[str]:
    return re.findall(r"[\w.-]+", text)


def _step_title(line: str) -> str:
    return " ".join(re.sub(r"<!--(?:(?!-->).)*(?:-->|$)", " ", BOX.sub("", line, 1).rstrip()).split())


def _front_matter(lines: list[str]) -> tuple[dict[str, str], int]:
    """Its fields, and the number of the first line after it. The items of a list are joined with spaces."""
    rules = [number for number, line in enumerate(lines) if line.rstrip() == "---"]
    if len(rules) < 2 or rules[0] != 0:
        return {}, 0
    fields, outer = dict[str, str](), ""
    for line in lines[1 : rules[1]]:
        key, _, value = line.partition(":")
        key, value = key.strip(), value.strip().strip("'\"")
        if line.lstrip().startswith("- "):
            fields[outer] = f"{fields.get(outer, '')} {line.lstrip()[2:]}"
        elif line[:1].isspace():
            fields[f"{outer}.{key}"] = value
        else:
            outer = key
            fields[key] = value
    return fields, rules[1] + 1


def _blocks(lines: list[str]) -> tuple[list[str], set[int], dict[int, str]]:
    """The lines with all code blanked, those of it that no closed fence has, and the text of each heading."""
    from markdown_it import MarkdownIt

    kept, indented, headings = list(lines), set[int](), {}
    tokens = MarkdownIt().disable("inline").parse("\n".join(lines))
    for index, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type in ("fence", "code_block"):
            kept[start:end] = [""] * (end - start)
            is_fenced = token.type == "fence" and end > start + 1 and token.markup in lines[end - 1]
            indented.update(() if is_fenced else range(start, end))
        elif token.type == "heading_open" and not BOX.match(lines[start]):
            headings[start] = " ".join(tokens[index + 1].content.split())
    return kept, indented, headings


def _phases(lines: list[str], headings: dict[int, str]) -> list[Phase]:
    """The `Phase` headings. In a file that has none, each heading that has boxes of its own."""
    named = ((number, re.fullmatch(_PHASE, line.rstrip())) for number, line in enumerate(lines))
    if phases := [Phase(found[1], found[2] or "", number) for number, found in named if found]:
        return phases
    headings = {0: ""} | headings
    with_boxes = [start for start, end in _spans(list(headings), len(lines)) if any(map(BOX.match, lines[start:end]))]
    for count, start in enumerate(with_boxes, 1):
        numbered = re.fullmatch(r"([0-9]+(?:\.[0-9]+)*)[.):]? (.*)", headings[start])
        phases.append(Phase(numbered[1], numbered[2], start) if numbered else Phase(str(count), headings[start], start))
    return phases


def _without_comments(lines: list[str]) -> list[str]:
    """A comment that opens on a step's line may run on over later boxes. CommonMark would end it at the next one."""

    def blanked(found: re.Match[str]) -> str:
        return "\n" * found[0].count("\n") if found["comment"] else found[0]

    code_span_or_comment = r"`[^`\n]*`|(?P<comment><!--(?:(?!<!--|-->).)*-->)"
    return re.sub(code_span_or_comment, blanked, "\n".join(lines), flags=re.DOTALL).split("\n")


def _notes(block: list[str], lines_below: list[str]) -> dict[str, list[str]]:
    """The annotations in a step's block, outside code spans. `verify:` may also be a plain line below the step."""
    pairs = re.findall(r"`[^`\n]*`|<!--\s*([a-z-]+):((?:(?!<!--|-->).)*)-->", "\n".join(block), re.DOTALL)
    pairs += [("verify", found[1]) for line in lines_below if (found := re.match(r"\s*(?:[-*] +)?verify:(.*)", line))]
    notes: dict[str, list[str]] = {}
    for key, value in pairs:
        notes.setdefault(key, []).append(value.strip())
    return notes


def _with_refs(steps: list[Step], *, has_phase_headings: bool) -> Iterator[Step]:
    """Name each step by the first of these that is unique: the label in its title, PHASE.N, and @N in the file."""
    label_form = _STEP_LABEL if has_phase_headings else f"(?:\\*\\*(?:Step )?)?{_NUMBER}"
    labels = [re.match(label_form, step.title) for step in steps]
    steps_so_far, positions = Counter[Phase](), []
    for step in steps:
        steps_so_far[step.phase] += 1
        positions.append(f"{step.phase.id}.{steps_so_far[step.phase]}")
    uses_as_label = Counter(label[1] for label in labels if label)
    uses = Counter(positions) + uses_as_label
    for number, (step, label, position) in enumerate(zip(steps, labels, positions, strict=True), 1):
        if label and uses_as_label[label[1]] == 1:
            yield step._replace(ref=label[1])
        elif uses[position] == 1:
            yield step._replace(ref=position)
        else:
            yield step._replace(ref=f"@{number}")


def _blockers(lines: list[str]) -> Iterator[Blocker]:
    """Each `### blocker: ID` under the heading `## Blockers`, and then any legacy blocker."""
    headings = [number for number, line in enumerate(lines) if re.match(r"#{2,3}\s", line)]
    is_in_section = False
    for start, end in _spans(headings, len(lines)):
        if not lines[start].startswith("###"):
            is_in_section = lines[start][2:].strip().lower() == "blockers"
        elif is_in_section and (heading := re.match(r"###\s+blocker:\s*`?([\w.-]+)", lines[start], re.IGNORECASE)):
            pairs = re.findall(_BLOCKER_FIELD, "\n".join(lines[start:end]), re.MULTILINE)
            fields = {key.lower(): " ".join(value.split()).strip("`*") for key, value in pairs}
            yield Blocker(heading[1], start, end, fields)
    for number, line in enumerate(lines):
        if re.match(r">\W*Blocked until", line):
            yield Blocker(_LEGACY_BLOCKER, number, number + 1, {"question": line[1:].strip()})
