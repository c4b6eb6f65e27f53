"""Archiving a finished roadmap without losing what it deferred."""

import posixpath
import re
import textwrap
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote, unquote

from xledger.ledger.errors import GateRefusal, command
from xledger.ledger.formats.paths import numbered
from xledger.ledger.formats.roadmap import Blocker, Roadmap, Step, lines_of, parse
from xledger.ledger.roadmap.audit import CARRIED
from xledger.ledger.roadmap.folders import name_of, shelf_of
from xledger.ledger.roadmap.steps import annotated, with_box
from xledger.ledger.text_file import TextFile

_PARKED = timedelta(days=90)


class Plan(NamedTuple):
    archived: TextFile
    follow_up: TextFile | None


class OwnerDecision(GateRefusal):
    """A person must say whether the blocked steps are parked."""


def is_finished(roadmap: Roadmap) -> bool:
    return bool(roadmap.steps) and not roadmap.having("open")


def plan(
    folder: str, text_file: TextFile, others: Mapping[str, str], now: datetime, *, carry: bool, park: bool
) -> Plan:
    """`others` has the text of every roadmap, by its path."""
    roadmap, slug = parse(text_file.text), name_of(text_file.path)
    if not is_finished(roadmap):
        raise GateRefusal(
            "steps-open", f"{text_file.path} has open steps, or none.", command("roadmap:next", text_file.path)
        )
    path = f"{folder}/{'archive' if roadmap.having('done') else 'skipped'}/{slug}.md"
    if path in others and path != text_file.path:
        fix = f"Rename the file, and have a person run: {command('ledger:forget', text_file.path, '--confirm')}"
        raise GateRefusal("in-the-way", f"{path} exists.", fix)
    bare = [each for each in roadmap.having("deferred") if not _is_resolved(folder, text_file, each, others)]
    named = {name.lower() for each in bare for name in each.blocked_by}
    blockers = [each for each in roadmap.blockers.values() if each.is_open]
    if left := [each.id for each in blockers if each.id.lower() not in named]:
        message = f"{text_file.path} has open blockers that no deferred step names: {', '.join(left)}."
        raise GateRefusal(
            "blocker-open", message, "Resolve them, or name each with <!-- blocked-by: ID --> on its step."
        )
    if not bare:
        return Plan(TextFile(path, text_file.text), None)
    if not carry:
        message = f"{text_file.path} has deferred steps with nowhere to go: {', '.join(each.ref for each in bare)}."
        raise GateRefusal("deferral-unresolved", message, "Leave out --no-carry.")
    persons = [each for each in blockers if each.is_persons]
    if persons and not park:
        raise _owner_decision(text_file, bare, persons)
    stem = re.sub(r"-carried(-[0-9]+)?$", "", slug) + "-carried"
    child = next(name for name in numbered(stem) if name not in map(name_of, others))
    front = [f"parent_roadmap: {slug}", *(_parked(persons, now) if persons else ())]
    text = "\n".join(_follow_up(text_file, roadmap, front, bare, blockers)).rstrip() + "\n"
    follow_up = TextFile(f"{folder}/{'later/' * bool(persons)}{child}.md", text)
    if [each.title for each in parse(text).having("open")] != [each.title for each in bare]:
        message = f"The deferred steps of {text_file.path} would not read as the same open steps elsewhere."
        raise GateRefusal("deferral-unreadable", message, "Close any fence or comment that is open in them.")
    return Plan(TextFile(path, _parent(text_file, bare, blockers, child)), follow_up)


def relinked(path: str, text: str, moves: Mapping[str, str]) -> str:
    """The text of the file at `path`, with its full paths and its relative links to these roadmaps put right."""

    def follow(link: re.Match[str]) -> str:
        target = moves.get(posixpath.normpath(posixpath.join(here, unquote(link[2]))))
        way = target and posixpath.relpath(f"/{target}", f"/{here}")
        return link[1] + (quote(way) if "%" in link[2] else way) if way else link[0]

    here = posixpath.dirname(path)
    if path.endswith(".md"):
        text = re.sub(r"(\]\(|\]: )([^\s()<#:/][^\s()#:]{0,500}\.md)(?=[\s)#]|\Z)", follow, text)
        text = re.sub(r'(\]\(<|\]: <|href=")([^\n<>"#:/][^\n<>"#:]{0,500}\.md)(?=[>"#])', follow, text)
    pattern = rf"(?<![\w-])({'|'.join(map(re.escape, moves))})(?![\w-]|\.\w)"
    return re.sub(pattern, lambda found: moves[found[1]], text)


def _is_resolved(folder: str, text_file: TextFile, step: Step, others: Mapping[str, str]) -> bool:
    """A resolution that does not hold is refused, since it would lose the step."""
    if (stated := step.note("deferred-resolution")) is None:
        return False
    slug, (how, _, target) = name_of(text_file.path), stated.partition("=")
    for path, text in others.items():
        is_live = path != text_file.path and shelf_of(folder, path) in ("active", "later")
        if not is_live or [name_of(path)] != target.split()[:1]:
            continue
        if how == "carried-to" and parse(text).front.get("parent_roadmap") == slug:
            return True
        has_work = parse(text).having("open") or parse(text).having("deferred")
        if how == "merged-into" and has_work and re.search(rf"(?<![\w-]){re.escape(slug)}(?![\w-])", text):
            return True
    message = f"Step {step.ref} of {text_file.path} says {stated}, but no such unfinished roadmap links back."
    raise GateRefusal("resolution-invalid", message, "Correct the annotation, or remove it to have the step carried.")


def _owner_decision(text_file: TextFile, steps: list[Step], blockers: list[Blocker]) -> OwnerDecision:
    park = command("roadmap:archive", "--owner-decision", "later", "--only", text_file.path)
    first = next(each for each in steps if any(b.id.lower() in map(str.lower, each.blocked_by) for b in blockers))
    asked = [
        {
            "id": each.id,
            "owner": each.fields.get("owner", "user"),
            "question": each.fields.get("question") or each.fields.get("what to do"),
        }
        for each in blockers
    ]
    return OwnerDecision(
        "owner-decision",
        f"{text_file.path} defers steps that wait on a person: {', '.join(each.id for each in blockers)}.",
        f"Ask the owner: answer them step by step, or park them with {park}",
        roadmap=text_file.path,
        blockers=asked,
        first_step=first.block.strip(),
        archive_command=park,
    )


def _parked(blockers: list[Blocker], now: datetime) -> list[str]:
    payload = f"  what: the blockers {', '.join(each.id for each in blockers)} are resolved"
    return [
        "status: later",
        "entry_condition:",
        payload,
        "  when: the owner answers",
        "  who: owner",
        f"review_by: {now + _PARKED:%Y-%m-%d}",
    ]


def _follow_up(
    text_file: TextFile, roadmap: Roadmap, front: list[str], steps: list[Step], blockers: list[Blocker]
) -> Iterator[str]:
    slug, lines = name_of(text_file.path), lines_of(text_file.text)
    yield from (
        "---",
        *front,
        "---",
        "",
        f"# Roadmap: {(roadmap.title or slug).removesuffix(' (carried)')} (carried)",
        "",
    )
    for phase, alike in groupby(steps, lambda each: each.phase):
        yield from (f"## Phase {phase.id}: {phase.name}".rstrip(": "), "")
        for step in alike:
            first, _, rest = step.block.partition("\n")
            line = re.sub(rf" ?<!--\s*(?:deferred|{CARRIED}):(?:(?!-->).)*-->", "", with_box(first.lstrip(), "open"))
            rest = rest.rstrip().removesuffix("---").rstrip()
            yield annotated(line, CARRIED, slug)
            yield from [textwrap.indent(textwrap.dedent(rest), "  ")] if rest else ()
        yield ""
    yield from ("## Blockers", "") if blockers else ()
    for blocker in blockers:
        yield "\n".join(line.rstrip("\r\n") for line in lines[blocker.start : blocker.end]).rstrip() + "\n"


def _parent(text_file: TextFile, steps: list[Step], blockers: list[Blocker], child: str) -> str:
    """It keeps its boxes, and says where they went."""
    lines, end = lines_of(text_file.text), "\r\n" if "\r\n" in text_file.text else "\n"
    for step in steps:
        line = lines[step.line].rstrip("\r\n")
        lines[step.line] = annotated(line, "deferred-resolution", f"carried-to={child}") + lines[step.line][len(line) :]
    for blocker in blockers:
        status = f"- **Status:** resolved — carried to {child}{end}"
        stated = [
            n for n in range(blocker.start, blocker.end) if re.match(r"[-*] \*\*status:", lines[n], re.IGNORECASE)
        ]
        for number in stated or [blocker.start]:
            lines[number] = status if stated else lines[number].rstrip("\r\n") + end + status
    return "".join(lines)
