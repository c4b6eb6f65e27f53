"""The texts that carry deferred steps over: the follow-up roadmap, and the notes left in the archived one."""

import re
import textwrap
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby

from xledger.ledger.formats.boxes import with_state
from xledger.ledger.formats.roadmap import Blocker, Step, annotated, lines_of, parse
from xledger.ledger.roadmap.audit import CARRIED_FROM
from xledger.ledger.roadmap.folders import name_of
from xledger.ledger.text_file import TextFile

_REVIEW_PARKED_AFTER = timedelta(days=90)
_DEFERRAL_NOTE = rf" ?<!--\s*(?:deferred|{CARRIED_FROM}):(?:(?!-->).)*-->"


def follow_up_text(parent: TextFile, steps: list[Step], blockers: list[Blocker], now: datetime) -> str:
    """A roadmap with these steps of the parent open again. It is parked if any of the blockers waits on a person."""
    name, parent_lines = name_of(parent.path), lines_of(parent.text)
    title = (parse(parent.text).title or name).removesuffix(" (carried)")
    lines = ["---", f"parent_roadmap: {name}"]
    if for_a_person := [each for each in blockers if each.is_owned_by_person]:
        lines += _parked_front_matter(for_a_person, now)
    lines += ["---", "", f"# Roadmap: {title} (carried)", ""]
    for phase, of_phase in groupby(steps, lambda step: step.phase):
        lines += [f"## Phase {phase.id}: {phase.name}".rstrip(": "), ""]
        for step in of_phase:
            lines += _reopened(step, name)
        lines.append("")
    if blockers:
        lines += ["## Blockers", ""]
    for blocker in blockers:
        section = "\n".join(line.rstrip("\r\n") for line in parent_lines[blocker.start : blocker.end])
        lines.append(section.rstrip() + "\n")
    return "\n".join(lines).rstrip() + "\n"


def marked_as_carried(parent: TextFile, steps: list[Step], blockers: list[Blocker], follow_up: str) -> str:
    """The parent's text, saying that these steps and blockers went to the roadmap `follow_up`. No box changes."""
    lines = lines_of(parent.text)
    for step in steps:
        line = lines[step.line].rstrip("\r\n")
        own_end = lines[step.line][len(line) :]
        lines[step.line] = annotated(line, "deferred-resolution", f"carried-to={follow_up}") + own_end
    line_end = "\r\n" if "\r\n" in parent.text else "\n"
    status = f"- **Status:** resolved — carried to {follow_up}{line_end}"
    for blocker in blockers:
        section = range(blocker.start, blocker.end)
        status_lines = [number for number in section if re.match(r"[-*] \*\*status:", lines[number], re.IGNORECASE)]
        for number in status_lines:
            lines[number] = status
        if not status_lines:
            lines[blocker.start] = lines[blocker.start].rstrip("\r\n") + line_end + status
    return "".join(lines)


def _parked_front_matter(blockers: list[Blocker], now: datetime) -> list[str]:
    return [
        "status: later",
        "entry_condition:",
        f"  what: the blockers {', '.join(each.id for each in blockers)} are resolved",
        "  when: the owner answers",
        "  who: owner",
        f"review_by: {now + _REVIEW_PARKED_AFTER:%Y-%m-%d}",
    ]


def _reopened(step: Step, parent_name: str) -> Iterator[str]:
    """The step's line with an open box and a note of where it came from, and then any text below it."""
    line, _, below = step.block.partition("\n")
    line = re.sub(_DEFERRAL_NOTE, "", with_state(line.lstrip(), "open"))
    yield annotated(line, CARRIED_FROM, parent_name)
    if below := below.rstrip().removesuffix("---").rstrip():
        yield textwrap.indent(textwrap.dedent(below), "  ")
