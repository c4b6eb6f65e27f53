"""Archiving a finished roadmap without losing the steps that it deferred."""

import re
from collections.abc import Mapping
from datetime import datetime

from xledger.ledger.errors import GateRefusal, command
from xledger.ledger.formats.paths import numbered
from xledger.ledger.formats.roadmap import Blocker, Roadmap, Step, parse
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.roadmap.audit import RoadmapAudit
from xledger.ledger.roadmap.folders import name_of, stage_of
from xledger.ledger.roadmap.follow_up import follow_up_text, marked_as_carried
from xledger.ledger.roadmap.outcomes import require_properly_closed
from xledger.ledger.roadmap.state import RoadmapFile
from xledger.ledger.text_file import TextFile

Texts = Mapping[str, str]
"""The text of every roadmap, by its path."""


class Plan(NamedTuple):
    """The files that archiving one roadmap writes."""

    archived: TextFile
    follow_up: TextFile | None
    """The new roadmap that takes over the deferred steps, if there are any."""


class OwnerDecision(GateRefusal):
    """Some deferred steps wait on a person, who must say whether to park them."""


def is_finished(roadmap: Roadmap) -> bool:
    return bool(roadmap.steps) and not roadmap.having("open")


def plan(folder: str, file: RoadmapFile, texts: Texts, now: datetime, *, carry: bool, park: bool) -> Plan:
    """How to archive a roadmap. `folder` is that of the roadmaps.

    `carry` allows a follow-up for the deferred steps, and `park` allows one whose blockers wait on a person.
    """
    require_properly_closed(RoadmapAudit(file.stream))
    if not is_finished(file.roadmap):
        raise GateRefusal("steps-open", f"{file.path} has open steps, or none.", command("roadmap:next", file.path))
    if lines := [str(each + 1) for each in file.roadmap.doubtful]:
        message = f"{file.path} may have an open step that cannot be read, on line {', '.join(lines[:5])}."
        raise GateRefusal("steps-open", message, "Write it as `- [ ]` or `- [x]`, or put it in a code fence.")
    path = _archive_path(folder, file, texts)
    deferred = [step for step in file.roadmap.having("deferred") if not _is_resolved(folder, file, step, texts)]
    blockers = file.roadmap.open_blockers()
    _require_blockers_named(file, blockers, deferred)
    if not deferred:
        return Plan(TextFile(path, file.text_file.text), None)
    if not carry:
        message = f"{file.path} has deferred steps with nowhere to go: {', '.join(step.ref for step in deferred)}."
        raise GateRefusal("deferral-unresolved", message, "Leave out --no-carry.")
    for_a_person = [each for each in blockers if each.is_owned_by_person]
    if for_a_person and not park:
        raise _owner_decision(file, deferred, for_a_person)
    name = _follow_up_name(file, texts)
    follow_up_path = f"{folder}/later/{name}.md" if for_a_person else f"{folder}/{name}.md"
    follow_up = TextFile(follow_up_path, follow_up_text(file.text_file, deferred, blockers, now))
    _require_same_steps(file, deferred, follow_up)
    return Plan(TextFile(path, marked_as_carried(file.text_file, deferred, blockers, name)), follow_up)


def _archive_path(folder: str, file: RoadmapFile, texts: Texts) -> str:
    subfolder = "archive" if file.roadmap.having("done") else "skipped"
    path = f"{folder}/{subfolder}/{name_of(file.path)}.md"
    if path in texts and path != file.path:
        fix = f"Rename the file, and have a person run: {command('ledger:forget', file.path, '--confirm')}"
        raise GateRefusal("in-the-way", f"{path} exists.", fix)
    return path


def _is_resolved(folder: str, file: RoadmapFile, step: Step, texts: Texts) -> bool:
    """Whether the step says which roadmap took it over. If that is not true, refuse: the step would be lost."""
    resolution = step.note("deferred-resolution")
    if resolution is None:
        return False
    how, _, target = resolution.partition("=")
    for path, text in texts.items():
        is_target = path != file.path and [name_of(path)] == target.split()[:1]
        if is_target and stage_of(folder, path) in ("active", "later") and _links_back(text, how, name_of(file.path)):
            return True
    message = f"Step {step.ref} of {file.path} says {resolution}, but no such unfinished roadmap links back."
    raise GateRefusal("resolution-invalid", message, "Correct the annotation, or remove it to have the step carried.")


def _links_back(text: str, how: str, name: str) -> bool:
    """Whether the roadmap with this text agrees that it took over steps from the roadmap `name`."""
    roadmap = parse(text)
    if how == "carried-to":
        return roadmap.front.get("parent_roadmap") == name
    has_work = roadmap.having("open") or roadmap.having("deferred")
    return how == "merged-into" and bool(has_work and re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text))


def _require_blockers_named(file: RoadmapFile, blockers: list[Blocker], deferred: list[Step]) -> None:
    """An open blocker moves to the follow-up with a step that names it. Any other would be lost in the archive."""
    named = {name.lower() for step in deferred for name in step.blocked_by}
    if unnamed := [each.id for each in blockers if each.id.lower() not in named]:
        message = f"{file.path} has open blockers that no deferred step names: {', '.join(unnamed)}."
        fix = "Resolve them, or name each with <!-- blocked-by: ID --> on its step."
        raise GateRefusal("blocker-open", message, fix)


def _follow_up_name(file: RoadmapFile, texts: Texts) -> str:
    """`NAME-carried`, numbered if that is taken. The follow-up of a follow-up does not repeat the suffix."""
    stem = re.sub(r"-carried(-[0-9]+)?$", "", name_of(file.path)) + "-carried"
    taken = set(map(name_of, texts))
    return next(name for name in numbered(stem) if name not in taken)


def _require_same_steps(file: RoadmapFile, deferred: list[Step], follow_up: TextFile) -> None:
    if [step.title for step in parse(follow_up.text).having("open")] != [step.title for step in deferred]:
        message = f"The deferred steps of {file.path} would not read as the same open steps elsewhere."
        raise GateRefusal("deferral-unreadable", message, "Close any fence or comment that is open in them.")


def _owner_decision(file: RoadmapFile, deferred: list[Step], blockers: list[Blocker]) -> OwnerDecision:
    park = command("roadmap:archive", "--owner-decision", "later", "--only", file.path)
    ids = {each.id.lower() for each in blockers}
    first_step = next(step for step in deferred if ids.intersection(map(str.lower, step.blocked_by)))
    questions = [
        {
            "id": each.id,
            "owner": each.fields.get("owner", "user"),
            "question": each.fields.get("question") or each.fields.get("what to do"),
        }
        for each in blockers
    ]
    return OwnerDecision(
        "owner-decision",
        f"{file.path} defers steps that wait on a person: {', '.join(each.id for each in blockers)}.",
        f"Ask the owner: answer them step by step, or park them with {park}",
        roadmap=file.path,
        blockers=questions,
        first_step=first_step.block.strip(),
        archive_command=park,
    )
