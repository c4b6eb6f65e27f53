"""Reading a checkbox roadmap. Lines are numbered from 0, and keep their ends."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

STATES = {" ": "open", "x": "done", "X": "done", "~": "deferred", "-": "cancelled"}
BOX = re.compile(r"\ufeff?[ \t]*[-*][ \t]+\[([ xX~-])\](?=\s|\Z)")

_PHASE = r"#{2,3}[ \t]+Phase[ \t]+([0-9]+(?:\.[0-9]+)*[a-z]?|[IVX]+|[A-Z][0-9]*)(?:[\s:—-]+(.*))?"
_AGENTS = ("implementer", "council", "agent", "ai")


class Phase(NamedTuple):
    id: str
    name: str
    line: int


class Step(NamedTuple):
    line: int
    state: str
    title: str
    """Its words, without annotations. This is what identifies it from one version to the next."""
    phase: Phase
    block: str
    """Its line, and all up to the next box or heading."""
    notes: dict[str, list[str]]
    """The values of each annotation."""
    ref: str = ""
    """What to call it on the command line."""

    def note(self, key: str) -> str | None:
        return next(iter(self.notes.get(key, ())), None)

    @property
    def blocked_by(self) -> list[str]:
        return [
            name
            for value in self.notes.get("blocked-by", ())
            for name in re.findall(r"[\w.-]+", value.partition("|")[0])
        ]

    @property
    def checks(self) -> list[tuple[str, int]]:
        """Each `verify:` command, with the exit code that it must give."""
        checks = []
        for note in self.notes.get("verify", ()):
            code = re.search(r"(?:->|→)\s*([0-9]{1,3})$", note)
            command = note[: code.start()].strip() if code else note
            quoted = re.match(r"`([^`]+)`", command)
            checks += [(quoted[1] if quoted else command, int(code[1]) if code else 0)] * bool(command)
        return checks


class Blocker(NamedTuple):
    id: str
    start: int
    end: int
    fields: dict[str, str]

    @property
    def is_open(self) -> bool:
        return not self.fields.get("status", "").lower().startswith("resolved")

    @property
    def is_settled(self) -> bool:
        """One that was carried away reads as resolved, but its question is still open."""
        return not (self.is_open or re.match(r"resolved\W+carried", self.fields["status"], re.IGNORECASE))

    @property
    def is_persons(self) -> bool:
        owners = re.findall(r"(?:^|[/+&]|\band\b|\bor\b)\W*(\w+)", self.fields.get("owner") or "user")
        return not all(owner.lower() in _AGENTS for owner in owners or ["user"])

    @property
    def is_external(self) -> bool:
        """An agent can run classes 0 and 1, and ask for the consent of class 2."""
        return self.is_persons and not re.match(r"\W*[012]\b", self.fields.get("class", ""))


class Roadmap(NamedTuple):
    front: dict[str, str]
    """A nested key is `outer.inner`."""
    title: str
    phases: list[Phase]
    steps: list[Step]
    strays: list[int]
    """The lines of the boxes that belong to no phase."""
    blockers: dict[str, Blocker]

    def having(self, state: str) -> list[Step]:
        return [step for step in self.steps if step.state == state]

    def blocking(self, step: Step, *more: str) -> list[Blocker]:
        """A legacy blocker covers the whole roadmap."""
        names = {name.lower() for name in (*step.blocked_by, *more, "legacy")}
        return [each for name, each in self.blockers.items() if name.lower() in names]


def lines_of(text: str) -> list[str]:
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def _title_of(line: str) -> str:
    """The words of a step's line."""
    return " ".join(re.sub(r"<!--(?:(?!-->).)*(?:-->|$)", " ", BOX.sub("", line, 1).rstrip()).split())


def counts(steps: list[Step]) -> dict[str, int]:
    return dict.fromkeys(STATES.values(), 0) | Counter(step.state for step in steps)


@lru_cache(maxsize=256)
def parse(text: str) -> Roadmap:
    source = [line.rstrip("\r\n") for line in lines_of(text.removeprefix("\ufeff"))]
    front, start = _front_matter(source)
    prose = _without_code([""] * start + source[start:])
    lines = _without_comments(prose)
    stops = [number for number, line in enumerate(lines) if BOX.match(line) or re.match(r"#{1,6}\s", line)]
    phases, steps, strays = list[Phase](), list[Step](), list[int]()
    for number, end in zip(stops, [*stops[1:], len(lines)], strict=False):
        if heading := re.fullmatch(_PHASE, lines[number].rstrip()):
            phases.append(Phase(heading[1], heading[2] or "", number))
        elif (box := BOX.match(lines[number])) and phases:
            block, notes = "\n".join(source[number:end]), _notes(prose[number:end], lines[number + 1 : end])
            steps.append(Step(number, STATES[box[1]], _title_of(source[number]), phases[-1], block, notes))
        elif box:
            strays.append(number)
    title = next((line[2:].strip().removeprefix("Roadmap:").strip() for line in lines if line.startswith("# ")), "")
    return Roadmap(front, title, phases, list(_named(steps)), strays, {each.id: each for each in _blockers(lines)})


def _front_matter(lines: list[str]) -> tuple[dict[str, str], int]:
    ends = [number for number, line in enumerate(lines) if line.rstrip() == "---"]
    if len(ends) < 2 or ends[0]:
        return {}, 0
    fields, outer = dict[str, str](), ""
    for line in lines[1 : ends[1]]:
        key, _, value = line.partition(":")
        if line.lstrip().startswith("- "):
            fields[outer] = f"{fields.get(outer, '')} {line.lstrip()[2:]}"
        elif line[:1].isspace():
            fields[f"{outer}.{key.strip()}"] = value.strip().strip("'\"")
        else:
            fields[outer := key.strip()] = value.strip().strip("'\"")
    return fields, ends[1] + 1


def _without_code(lines: list[str]) -> list[str]:
    from markdown_it import MarkdownIt

    shown = list(lines)
    for token in MarkdownIt().disable("inline").parse("\n".join(lines)):
        if token.type in ("fence", "code_block") and token.map:
            shown[slice(*token.map)] = [""] * (token.map[1] - token.map[0])
    return shown


def _without_comments(lines: list[str]) -> list[str]:
    """A comment that opens on a step's line can run over boxes, where CommonMark would have ended it."""
    pattern = r"`[^`\n]*`|(<!--(?:(?!<!--|-->).)*-->)"
    text = re.sub(pattern, lambda m: "\n" * m[0].count("\n") if m[1] else m[0], "\n".join(lines), flags=re.DOTALL)
    return text.split("\n")


def _notes(block: list[str], continuation: list[str]) -> dict[str, list[str]]:
    pairs = re.findall(r"`[^`\n]*`|<!--\s*([a-z-]+):((?:(?!<!--|-->).)*)-->", "\n".join(block), re.DOTALL)
    pairs += [("verify", found[1]) for line in continuation if (found := re.match(r"\s*(?:[-*] +)?verify:(.*)", line))]
    notes: dict[str, list[str]] = {}
    for key, value in pairs:
        notes.setdefault(key, []).append(value.strip())
    return notes


def _named(steps: list[Step]) -> Iterator[Step]:
    """By its own label if that is unique, else as PHASE.N, else by its place in the file."""
    labels = [re.match(r"\*\*(?:Step )?([A-Z]?[0-9]+(?:\.[0-9]+)*[a-z]?)\b", step.title) for step in steps]
    seen, places = Counter[Phase](), []
    for step in steps:
        seen[step.phase] += 1
        places.append(f"{step.phase.id}.{seen[step.phase]}")
    own = Counter(label[1] for label in labels if label)
    placed = Counter(places) + own
    for number, (step, label, place) in enumerate(zip(steps, labels, places, strict=True), 1):
        is_place = placed[place] == 1
        yield step._replace(ref=label[1] if label and own[label[1]] == 1 else place if is_place else f"@{number}")


def _blockers(lines: list[str]) -> Iterator[Blocker]:
    headings = [number for number, line in enumerate(lines) if re.match(r"#{2,3}\s", line)]
    inside = False
    for start, end in zip(headings, [*headings[1:], len(lines)], strict=False):
        if not lines[start].startswith("###"):
            inside = lines[start][2:].strip().lower() == "blockers"
        elif inside and (entry := re.match(r"###\s+blocker:\s*`?([\w.-]+)", lines[start], re.IGNORECASE)):
            fields = re.findall(
                r"^[-*] \*\*([^*\n]+):\*\*(.*(?:\n(?![-*] \*\*).+)*)", "\n".join(lines[start:end]), re.MULTILINE
            )
            yield Blocker(
                entry[1], start, end, {key.lower(): " ".join(value.split()).strip("`*") for key, value in fields}
            )
    for number, line in enumerate(lines):
        if re.match(r">\W*Blocked until", line):
            yield Blocker("legacy", number, number + 1, {"question": line[1:].strip()})
