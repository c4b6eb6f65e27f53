"""Mending a brief that git could not merge."""

import os
from contextlib import suppress

from commands import git
from commands.briefs import Briefs
from ledger.formats import exact_json
from ledger.formats.places import FOLDER_OF, places_of
from ledger.formats.xbrief import Brief
from ledger.scope import events
from ledger.scope.copies import point_of
from ledger.scope.creation import edit


def mend(briefs: Briefs, name: str) -> None:
    """The merged events replace the marked file. A side that came without events is first recorded as an edit."""
    stream, causes = briefs.work.stream(name), [state.detail or "" for state in briefs.survey(name).unreadable]
    if not (stream.events and causes and all(exact_json.CONFLICT_MARKERS in cause for cause in causes)):
        return
    stages = _stages(briefs, name)
    briefs.set_aside(name)
    origin = (point_of(stream, stages["1"].text) if "1" in stages else None) or briefs.here(name).heads
    for side in (stages[stage] for stage in "23" if stage in stages):
        before = stream.at(origin)
        if before and point_of(stream, side.text) is None:
            place, moves = before.place, before.folder and side.status != before.status and side.status in FOLDER_OF
            moved = events.Moved(side.text, place.directory, place.suffix, side.status)
            briefs.record_side(name, moved if moves else edit(place, before.status, side), origin)
    briefs.work.notes.append(f"Mended git's conflict in {name}. Stage the result with git add.")


def _stages(briefs: Briefs, name: str) -> dict[str, Brief]:
    """The common version and the two sides, by their numbers in git's index."""
    checkout, found = briefs.work.checkout, {}
    paths = (f":(literal){place.path}" for place in places_of(name))
    for entry in (git.ask(checkout, "ls-files", "--unmerged", "-z", "--", *paths) or b"").split(b"\0")[:-1]:
        _, blob, stage = os.fsdecode(entry.partition(b"\t")[0]).split()
        with suppress(exact_json.Unreadable):
            found[stage] = Brief.parse(exact_json.decode(git.ask(checkout, "cat-file", "blob", blob) or b""))
    return found
