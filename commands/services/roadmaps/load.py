"""Checkbox roadmaps within a unit of work."""

import re
from typing import NamedTuple

from xledger.commands.work.policy import roadmap_folder
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.roadmap import Roadmap, Step, parse
from xledger.ledger.roadmap.audit import RoadmapAudit
from xledger.ledger.roadmap.folders import is_put_away, is_roadmap, name_of, shelf_of
from xledger.ledger.store.stream import Stream
from xledger.ledger.text_file import TextFile, first_stream_of
from xledger.ledger.wording import counted


class Loaded(NamedTuple):
    stream: Stream[TextFile]
    text_file: TextFile
    shelf: str

    @property
    def roadmap(self) -> Roadmap:
        return parse(self.text_file.text)


def everything(work: UnitOfWork) -> list[Loaded]:
    return sorted(
        filter(None, (_loaded(work, name) for name in work.text_files.record_all_edits("roadmap"))),
        key=lambda each: each.text_file.path,
    )


def load(work: UnitOfWork, reference: str) -> Loaded:
    """By its path, even a stale one, or its slug. Of two with one slug, a path chooses, and else the active one."""
    path = work.checkout.inside(reference) or ""
    names = work.text_files.family(first_stream_of("roadmap", path or reference))
    found = list(filter(None, (_loaded(work, name) for name in names))) if path else []
    found = [each for each in found if each.text_file.path == path] or sorted(
        found, key=lambda each: each.shelf != "active"
    )
    if not found:
        fix = command("roadmap:progress", "--all")
        raise Refusal("roadmap-not-found", f"There is no roadmap {reference} in {roadmap_folder(work.project)}/.", fix)
    if not is_roadmap(found[0].text_file.path, found[0].roadmap):
        raise BadUsage(
            "no-roadmap", f"{found[0].text_file.path} is no roadmap.", "Give it a heading such as `## Phase 1`."
        )
    return found[0]


def workable(roadmaps: list[Loaded]) -> list[tuple[Loaded, Step]]:
    """Each active roadmap whose `depends` are finished, with its first step that nothing blocks."""
    unfinished = {
        name_of(each.text_file.path)
        for each in roadmaps
        if each.shelf in ("active", "later", "draft") and each.roadmap.having("open")
    }
    found = []
    for each in (
        loaded for loaded in roadmaps if loaded.shelf == "active" and is_roadmap(loaded.text_file.path, loaded.roadmap)
    ):
        roadmap = each.roadmap
        free = [step for step in roadmap.having("open") if not any(b.is_open for b in roadmap.blocking(step))]
        free = [step for step in free if "roadmap-status" not in step.notes]
        if free and unfinished.isdisjoint(re.findall(r"[\w.-]+", roadmap.front.get("depends", ""))):
            found.append((each, free[0]))
    return found


def uncounted(path: str, lines: list[int]) -> list[str]:
    """A warning, if these lines have boxes."""
    told = f"{path}: not counted, since no phase has them: {counted(len(lines), 'step')}"
    return [f"{told}, from line {first}." for first in lines[:1]]


def _loaded(work: UnitOfWork, name: str) -> Loaded | None:
    if (text_file := work.text_files.load(name)) is None:
        return None
    folder = roadmap_folder(work.project)
    shelf = shelf_of(folder, text_file.path)
    shelf = (
        shelf_of(folder, text_file.path, parse(text_file.text).front.get("status", "")) if shelf == "active" else shelf
    )
    stream = work.stream(name)
    is_stranded = is_put_away(text_file.path) and len(stream.events) > 1 and RoadmapAudit(stream).is_stranded()
    return Loaded(stream, text_file, "active" if is_stranded else shelf)
